// The message that this process prints if a signal ends it. Its workers and ranks print nothing.
#pragma once

#include <optional>
#include <string_view>

namespace shmsim {

/// Replaces any earlier message for the signal. Does nothing if the signal is ignored. After
/// printing, the process exits with `status` or, if none is given, is killed by the signal.
void set_last_words(int signal, std::string_view message, std::optional<int> status = {});

}  // namespace shmsim
