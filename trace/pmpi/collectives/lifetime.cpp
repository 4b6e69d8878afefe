// Starts intercepting collectives in MPI_Init, and stops in MPI_Finalize. In between it follows the
// creation and freeing of communicators, since MPI reuses their handles.
#include <algorithm>
#include <array>
#include <cstdio>

#include <dlfcn.h>

#include "comm_constructors.hpp"
#include "dispatcher.hpp"
#include "real_library.hpp"
#include "shmsim/base/digest.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/native/cma.hpp"
#include "shmsim/native/plugin_loader.hpp"

namespace shmsim::pmpi {
namespace {

/// Extensions of Open MPI and MPICH, which not every version has.
constexpr std::array gpu_queries{"MPIX_Query_cuda_support", "MPIX_Query_rocm_support",
                                 "MPIX_Query_hip_support", "MPIX_Query_ze_support"};

/// A library needs a driver to recognise a device pointer, so it has loaded one by the end of
/// MPI_Init. This also finds support that lies below MPI, in UCX or libfabric.
constexpr std::array gpu_drivers{"libcuda.so.1", "libhsa-runtime64.so.1", "libze_loader.so.1"};

bool answers_yes(const char* name) {
  auto* const query = reinterpret_cast<int (*)()>(optional_symbol(name));
  return query != nullptr && query() != 0;
}

bool is_loaded(const char* file) {
  void* handle = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
  if (handle != nullptr) dlclose(handle);
  return handle != nullptr;
}

/// Whether the application may pass MPI a pointer to GPU memory, which shmsim cannot read. Call it
/// just after MPI_Init. Returns true if in doubt.
bool may_get_device_pointers() {
  return std::ranges::any_of(gpu_queries, answers_yes) ||
         std::ranges::any_of(gpu_drivers, is_loaded);
}

bool wants_summary = false;

std::string_view setting(const char* variable, std::string_view usual) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0' ? value : usual;
}

/// Why all calls must go to the real library, or empty if they need not. All ranks get the same.
std::string_view reason_to_pass_everything_on() {
  if (on_any_rank(MPI_COMM_WORLD, ask(REAL(Query_thread)) == MPI_THREAD_MULTIPLE))
    return "under MPI_THREAD_MULTIPLE";
  if (on_any_rank(MPI_COMM_WORLD, may_get_device_pointers()))
    return "where MPI may be given a GPU's memory";
  // A large-count call would bypass this library, while other ranks waited for it in here.
  if (on_any_rank(MPI_COMM_WORLD,
                  !has_large_counts && optional_symbol("PMPI_Bcast_c") != nullptr)) {
    return "under an MPI with large counts, since it was built for one without";
  }
  return {};
}

bool is_same_as_on_rank_0(const std::string& own_digest) {
  std::string first = own_digest;
  REAL(Bcast)(first.data(), static_cast<int>(first.size()), MPI_CHAR, 0, MPI_COMM_WORLD);
  return own_digest == first;
}

/// Ranks that ran different algorithms or queues would deadlock, or compute wrong results.
void require_same_on_all(const std::string& own_digest, std::string_view complaint) {
  if (!is_same_as_on_rank_0(own_digest)) throw InputError("{}", complaint);
}

/// A job on several kinds of processor gets no tables, unless it names a machine.
DecisionTables load_same_tables(const Registry& registry, std::string_view nearest_preset) {
  const std::string_view machine = setting("SHMSIM_MACHINE", "");
  if (!on_any_rank(MPI_COMM_WORLD, !machine.empty())) {
    const bool differ = on_any_rank(MPI_COMM_WORLD, !is_same_as_on_rank_0(digest(nearest_preset)));
    return differ ? DecisionTables{} : preset_tables(nearest_preset);
  }
  const DecisionTables tables = machine.empty() ? DecisionTables{} : load_machine(machine).tables();
  blaming(machine, [&] { check_machine_rules(registry, tables.rules); });
  std::string text;
  for (const auto& [collective, rules] : tables.rules)
    text += fmt::format("{}={}", collective, rules);
  require_same_on_all(digest(text), "the ranks have different values, or different files");
  return tables;
}

/// Only this variable makes a job load code. The files may lie at different paths on each rank.
std::vector<LoadedPlugin> load_same_plugins(Registry& registry) {
  std::vector<LoadedPlugin> plugins;
  std::string digests;
  for (const std::string_view file : split(setting("SHMSIM_PLUGINS", ""), ':')) {
    if (file.empty()) continue;
    plugins.push_back({native::read_deployed_plugin(file)});
    digests += plugins.back().deployed.digest;
  }
  require_same_on_all(digest(digests), "the ranks have different plugins");
  for (auto& [deployed, additions] : plugins) {
    additions = native::load_plugin_object(deployed.file, deployed.file.string(), registry);
  }
  return plugins;
}

Library load_same_library(const Registry& registry, std::string_view name,
                          const DecisionTables& tables) {
  const std::string_view settings = setting("SHMSIM_SET", "");
  try {
    std::optional<Library> library;
    const std::string files = digest_of_files_read_by(
        [&] { library.emplace(load_library(registry, name, settings, tables)); });
    require_same_on_all(digest(fmt::format("{}\n{}\n{}", files, name, settings)),
                        "the ranks have different values, or different files");
    return std::move(*library);
  } catch (const InputError& error) {
    const std::string_view reason = error.what();
    const bool may_lack_plugin = reason.find(" algorithm '") != std::string_view::npos ||
                                 reason.find(" queue '") != std::string_view::npos;
    throw InputError("SHMSIM_LIBRARY{}: {}{}", settings.empty() ? "" : " or SHMSIM_SET", reason,
                     may_lack_plugin ? "\nIf it is a plugin's, SHMSIM_PLUGINS must name the file "
                                       "that `shmsim deploy` wrote for that plugin"
                                     : "");
  }
}

void stop_dispatching() {
  const std::unique_ptr<Dispatcher> ending{std::exchange(dispatcher, nullptr)};
  if (ending && wants_summary) ending->summarise();
}

void start_dispatching() {
  const bool is_first = ask(REAL(Comm_rank), MPI_COMM_WORLD) == 0;
  wants_summary =
      on_any_rank(MPI_COMM_WORLD, is_first && blaming("SHMSIM_SUMMARY", [] {
                                    return parse_switch(setting("SHMSIM_SUMMARY", "off"));
                                  }));
  if (const std::string_view reason = reason_to_pass_everything_on(); !reason.empty()) {
    if (wants_summary && is_first) fmt::print(stderr, "shmsim: handles nothing {}\n", reason);
    return;
  }
  const std::string_view name = setting("SHMSIM_LIBRARY", "shmsim");
  Registry& registry = new_registry();
  std::vector<LoadedPlugin> plugins =
      blaming("SHMSIM_PLUGINS", [&] { return load_same_plugins(registry); });
  const Whereabouts here = current_whereabouts();
  const DecisionTables tables =
      blaming("SHMSIM_MACHINE", [&] { return load_same_tables(registry, here.nearest_preset); });
  Library library = load_same_library(registry, name, tables);
  const std::string title = library.profile().machine_tables == Profile::Tables{}
                                ? std::string(name)
                                : fmt::format("{} for {}", name, tables.machine);
  dispatcher =
      new Dispatcher(title, {std::move(library), std::move(plugins), is_first}, here.location);
  at_finalize(stop_dispatching);
}

constexpr auto initialize = initializing([](auto real, auto... arguments) {
  // This starts a process, which is safe only before MPI registers memory with a network card.
  native::probe_seccomp();
  const int result = real(arguments...);
  if (result == MPI_SUCCESS) start_dispatching();
  return result;
});

/// Also cleans up, since MPICH 4.0 skips the `at_finalize` callback while a session is still open.
constexpr auto finalize = [](auto real) {
  const int result = real();
  delete std::exchange(dispatcher, nullptr);
  return result;
};

template <std::size_t result_at>
constexpr auto construct = [](auto real, auto... arguments) {
  const int result = real(arguments...);
  if (dispatcher != nullptr && result == MPI_SUCCESS) {
    dispatcher->add(*std::get<result_at>(std::tie(arguments...)));
  }
  return result;
};

/// An attribute's delete callback may still call collectives on the communicator. MPICH defers the
/// callback on a rank with pending requests, so all ranks detach first, and leave those collectives
/// to the real library.
constexpr auto release = [](auto real, MPI_Comm* comm) {
  if (dispatcher != nullptr && comm != nullptr && *comm != MPI_COMM_WORLD)
    dispatcher->remove(*comm);
  return real(comm);
};

}  // namespace

SHMSIM_INTERPOSE(Init, 2, initialize)
SHMSIM_INTERPOSE(Init_thread, 4, initialize)
SHMSIM_INTERPOSE(Finalize, 0, finalize)

#define FOLLOW(name, arity, result, creation) SHMSIM_INTERPOSE(name, arity, construct<result>)

SHMSIM_FOR_EACH_COMM_CONSTRUCTOR(FOLLOW)
SHMSIM_INTERPOSE(Comm_free, 1, release)
SHMSIM_INTERPOSE(Comm_disconnect, 1, release)

}  // namespace shmsim::pmpi
