#include "shmsim/tools/plugins/loader.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include <fmt/core.h>

#include "shmsim/base/posix.hpp"
#include "shmsim/native/plugin_loader.hpp"
#include "shmsim/tools/plugins/cache.hpp"

namespace shmsim {
namespace {

constexpr std::array crashes{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
constexpr std::string_view usual_cause =
    "a call's buffers and shared memory cannot be dereferenced: use copy, combine, load and store";

void blame_crashes_on(std::string_view culprit) {
  for (const int signal : crashes) {
    set_signal_message(signal, fmt::format("{}: {}", culprit, strsignal(signal)), 1);
  }
}

}  // namespace

Plugin load_plugin(const std::filesystem::path& source, Registry& registry) {
  const std::filesystem::path object = compiled_plugin(source);
  blame_crashes_on(fmt::format("the plugin {} crashed while it was loaded", source.string()));
  const Additions added = native::load_plugin_object(object, source.string(), registry);
  blame_crashes_on(fmt::format("crashed, probably in a plugin ({})", usual_cause));
  return {added, object.filename()};
}

std::vector<std::string> advice_on_crashes(const std::vector<std::string>& failures) {
  for (const std::string& failure : failures) {
    const auto names = [&](int signal) {
      return failure.find(strsignal(signal)) != std::string::npos;
    };
    if (std::ranges::any_of(crashes, names)) {
      return {fmt::format("a plugin has probably crashed; {}", usual_cause)};
    }
  }
  return {};
}

}  // namespace shmsim
