// Agreement on the context id of a new communicator.
#pragma once

#include <cstdint>

namespace shmsim {

class Comm;

/// Collective. Returns an id that is free on every rank of `parent`, found in its library's way.
/// Throws RunError if that has run out.
std::uint32_t agree_on_context_id(Comm& parent);

}  // namespace shmsim
