#include "shmsim/scenarios/plugins/loader.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/base/units.hpp"
#include "shmsim/scenarios/plugins/cache.hpp"

namespace shmsim {
namespace {

constexpr std::array crashes{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
constexpr std::string_view usual_cause =
    "a call's buffers and shared memory cannot be dereferenced: use copy, combine, load and store";

/// All that the signal handler needs, made beforehand.
struct LastWords {
  pid_t process = 0;
  std::array<std::string, NSIG> by_signal;
  std::array<std::byte, 256 * kib> stack;  // For when the crash is that of a full one.
};
LastWords last_words;

void on_crash(int signal) {
  // A worker or a rank just dies, as its parent expects. The handler has been reset.
  if (getpid() != last_words.process) {
    raise(signal);
    return;
  }
  const std::string& message = last_words.by_signal[signal];
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), message.size());
  _exit(1);
}

void blame_crashes_on(std::string_view culprit) {
  last_words.process = getpid();
  const stack_t stack{.ss_sp = last_words.stack.data(), .ss_size = last_words.stack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_handler = on_crash;
  action.sa_flags = static_cast<int>(SA_ONSTACK | SA_RESETHAND);
  for (const int signal : crashes) {
    last_words.by_signal[signal] = fmt::format("shmsim: {}: {}\n", culprit, strsignal(signal));
    sigaction(signal, &action, nullptr);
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

/// Otherwise it could never be asked for, or would fail whatever lists it.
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

std::vector<const Algorithm*> load_plugin(const std::filesystem::path& source, Registry& registry) {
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
  return added;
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
