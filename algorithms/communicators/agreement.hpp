// Agreement on the context id of a new communicator.
#pragma once

#include <cstdint>

namespace shmsim {

class Comm;

/// Collective. Returns an id that is free on every rank of `parent`, by the method that its library
/// uses. Throws RunError if that method has run out of ids.
std::uint32_t agree_on_context_id(Comm& parent);

}  // namespace shmsim
