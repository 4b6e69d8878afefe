// Recognises the kinds of file that users have at hand, to say where a misplaced one belongs.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace shmsim::cli {

// These stand for the option of a file that is a command's positional argument, or that was given
// where only a name can be.
inline constexpr std::string_view as_scenario = "SCENARIO";
inline constexpr std::string_view as_recording = "DIR";
inline constexpr std::string_view as_name = "NAME";

/// Says what the file looks like and how to give it, if that is not by `option`. Empty if it is, if
/// the kind is unknown, or if `option` reads no files. For a setting, `option` is its name.
std::string advice_on_file(const std::filesystem::path& file, std::string_view option);

}  // namespace shmsim::cli
