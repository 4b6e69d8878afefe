// What this process says if a signal ends it. Its workers and ranks say nothing.
#pragma once

#include <optional>
#include <string_view>

namespace shmsim {

/// Replaces earlier words for that signal, and does nothing if it is ignored. The process then
/// exits with `status` or, without one, dies of the signal.
void set_last_words(int signal, std::string_view message, std::optional<int> status = {});

}  // namespace shmsim
