// Commands that users are told to type.
#pragma once

#include <string>
#include <string_view>

namespace shmsim {

/// One word to a POSIX shell, in quotes if it needs them.
std::string shell_word(std::string_view text);

}  // namespace shmsim
