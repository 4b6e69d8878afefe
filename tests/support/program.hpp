// Runs the real program, as a script would.
#pragma once

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <sys/wait.h>

#include "shmsim/base/files.hpp"
#include "shmsim/base/units.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

namespace shmsim::test {

struct Ending {
  int status;
  std::string out;
  std::string err;
};

/// The start of every script. `await` ends the script if a condition takes a minute to come true.
/// `start` runs the program in the background, as a terminal would, with its process in `$!`.
/// `allow_mpi` lets MPI jobs run as root, on shared memory only.
inline constexpr std::string_view prelude = R"sh(
export XDG_CACHE_HOME="$PWD/.cache" XDG_STATE_HOME="$PWD/.state"
await() { for _ in $(seq 3000); do eval "$1" && return; sleep 0.02; done; echo "never: $1"; kill -9 $!; exit 9; }
start() { env --default-signal=INT "$shmsim" "$@" & }
children() { cat "/proc/$1/task/$1/children" 2>/dev/null; }
allow_mpi() {
  export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 MPIEXEC_TIMEOUT=60
  export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader UCX_TLS=self,sm
}
)sh";

/// Runs the commands in an empty directory, with the program as `$shmsim`.
inline Ending shell(const std::string& commands) {
  const TemporaryDirectory directory;
  const std::string script =
      directory.write(".script", fmt::format("shmsim='{}' examples='{}/scenarios/examples'{}{}\n",
                                             SHMSIM_PROGRAM, SHMSIM_SOURCE_DIR, prelude, commands));
  const int status = std::system(
      fmt::format("cd '{}' && sh '{}' >.out 2>.err", directory.path().string(), script).c_str());
  return {WEXITSTATUS(status), read_text_file(directory.path() / ".out", 16 * mib),
          read_text_file(directory.path() / ".err", mib)};
}

/// Commands that write a file.
inline std::string here_document(std::string_view name, std::string_view text) {
  return fmt::format("cat >'{}' <<'END'\n{}END\n", name, text);
}

/// Runs the commands in a mount namespace of their own. Skips the test if the kernel forbids that.
inline std::optional<Ending> shell_with_mounts(const std::string& commands) {
  if (shell("unshare -rm mount -t tmpfs none .").status != 0) {
    skip("a mount namespace");
    return std::nullopt;
  }
  return shell(
      fmt::format("cat >.inner <<'INNER'{}{}\nINNER\nexport shmsim examples; unshare -rm sh .inner",
                  prelude, commands));
}

/// The first fenced block of a page of the manual that is in `language` and starts with
/// `beginning`.
inline std::string block_of(const std::string& page_name, const std::string& language,
                            const std::string& beginning = "") {
  const std::string page = read_text_file(SHMSIM_SOURCE_DIR "/docs/" + page_name, mib);
  const std::size_t start = page.find('\n', page.find("```" + language + '\n' + beginning)) + 1;
  return page.substr(start, page.find("```", start) - start);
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
