// Parses the JSON of a tuning file.
#pragma once

#include <string_view>

#include <nlohmann/json.hpp>

#include "shmsim/base/errors.hpp"

namespace shmsim {

/// Keeps the order of keys, and allows comments. Throws InputError.
inline nlohmann::ordered_json parse_json(std::string_view text, std::string_view source) {
  try {
    return nlohmann::ordered_json::parse(text, /*cb=*/nullptr, /*allow_exceptions=*/true,
                                         /*ignore_comments=*/true);
  } catch (const nlohmann::ordered_json::exception& error) {
    const std::string_view message = error.what();  // It starts with the exception's name.
    throw InputError("{} is not JSON: {:.300}", source, message.substr(message.find(' ') + 1));
  }
}

}  // namespace shmsim
