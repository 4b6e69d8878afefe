#include "shmsim/tools/plugins/loader.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include <dlfcn.h>
#include <fmt/core.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/posix.hpp"
#include "shmsim/base/text.hpp"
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

std::vector<const Algorithm*> all_algorithms(const Registry& registry) {
  std::vector<const Algorithm*> all;
  for (std::size_t collective = 0; collective < collective_names.size(); ++collective) {
    std::ranges::copy(registry.algorithms(static_cast<Collective>(collective)),
                      std::back_inserter(all));
  }
  return all;
}

/// Throws InputError if the algorithm could not be named in an option, or if its defaults do not
/// parse, which would fail every command that includes it.
void check_usable(const Algorithm& algorithm, const Registry& registry) {
  const auto check_name = [](std::string_view name) {
    if (name.empty() || name.find_first_of(" \t\n,:/=") != std::string_view::npos ||
        lower_case(name) == "auto" || lower_case(name) == "all") {
      throw InputError(
          "'{}' cannot be a name: those are not auto or all, and have no space or any of , : / =",
          name);
    }
  };
  check_name(algorithm.name);
  for (const Parameter& parameter : algorithm.parameters) check_name(parameter.name);
  registry.parse(algorithm.collective, algorithm.name);
}

}  // namespace

Plugin load_plugin(const std::filesystem::path& source, Registry& registry) {
  const std::filesystem::path object = compiled_plugin(source);
  const std::vector<const Algorithm*> before = all_algorithms(registry);

  blame_crashes_on(fmt::format("the plugin {} crashed while it was loaded", source.string()));
  void* handle = dlopen(object.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) throw InputError("cannot load {}: {}", source.string(), dlerror());
  const auto add_to = reinterpret_cast<void (*)(Registry&)>(dlsym(handle, "shmsim_plugin"));
  if (add_to == nullptr) {
    throw InputError(
        "{} must include <shmsim/scenarios/plugin.hpp>, and define void shmsim_plugin(Registry&) "
        "outside any namespace",
        source.string());
  }
  blaming(source.string(), [&] { add_to(registry); });
  blame_crashes_on(fmt::format("crashed, probably in a plugin ({})", usual_cause));

  std::vector<const Algorithm*> added = all_algorithms(registry);
  std::erase_if(added, [&](const Algorithm* one) { return std::ranges::count(before, one) > 0; });
  if (added.empty()) throw InputError("{} adds no algorithm", source.string());
  for (const Algorithm* algorithm : added) {
    blaming(source.string(), [&] { check_usable(*algorithm, registry); });
  }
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
