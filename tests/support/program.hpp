// Runs the real program, as a script would.
#pragma once

#include <catch2/catch.hpp>
#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <sys/wait.h>

#include "shmsim/base/files.hpp"
#include "shmsim/base/units.hpp"
#include "support/files.hpp"

namespace shmsim::test {

struct Ending {
  int status;
  std::string out;
  std::string err;
};

/// In an empty directory, with the program as `$shmsim`.
inline Ending shell(const std::string& commands) {
  const TemporaryDirectory directory;
  const std::string script =
      directory.write(".script", fmt::format("shmsim='{}' examples='{}/scenarios/examples'\n"
                                             "export XDG_CACHE_HOME=\"$PWD/.cache\"\n{}\n",
                                             SHMSIM_PROGRAM, SHMSIM_SOURCE_DIR, commands));
  const int status = std::system(
      fmt::format("cd '{}' && sh '{}' >.out 2>.err", directory.path().string(), script).c_str());
  return {WEXITSTATUS(status), read_text_file(directory.path() / ".out", 16 * mib),
          read_text_file(directory.path() / ".err", mib)};
}

inline Ending program(const std::string& arguments) {
  return shell("\"$shmsim\" " + arguments);
}

inline nlohmann::json rows_of(const std::string& arguments) {
  const Ending ending = program(arguments + " --format json");
  INFO(ending.err);
  REQUIRE(ending.status == 0);
  return nlohmann::json::parse(ending.out);
}

}  // namespace shmsim::test
