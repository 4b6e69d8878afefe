// The takeover lasts from MPI_Init to MPI_Finalize.
#include <cstdio>

#include "gpu.hpp"
#include "shmsim/base/digest.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/native/seccomp.hpp"
#include "takeover.hpp"

namespace shmsim::pmpi {
namespace {

bool wants_summary = false;

std::string_view setting(const char* variable, std::string_view usual) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0' ? value : usual;
}

/// Empty if there is none. The same on all ranks.
std::string_view reason_to_pass_everything_on() {
  if (on_any_rank(MPI_COMM_WORLD, ask(PMPI_Query_thread) == MPI_THREAD_MULTIPLE))
    return "under MPI_THREAD_MULTIPLE";
  if (on_any_rank(MPI_COMM_WORLD, may_get_device_pointers()))
    return "where MPI may be given a GPU's memory";
  // A rank's large-count call would go past us, while the others waited for it here.
  if (on_any_rank(MPI_COMM_WORLD, !has_large_counts && has_symbol("PMPI_Bcast_c"))) {
    return "under an MPI with large counts, since it was built for one without";
  }
  return {};
}

/// Ranks that chose different algorithms would wait for each other for ever.
Library load_same_library(std::string_view name) {
  std::optional<Library> library;
  const std::string files = digest_of_files_read_by([&] { library.emplace(load_library(name)); });
  const std::string own = digest(files + std::string(name));
  std::string first = own;
  SHMSIM_REAL(Bcast)(first.data(), static_cast<int>(first.size()), MPI_CHAR, 0, MPI_COMM_WORLD);
  if (own != first) throw InputError("the ranks have different values, or different files");
  return std::move(*library);
}

void take_over() {
  if (ask(PMPI_Comm_rank, MPI_COMM_WORLD) == 0) {
    wants_summary =
        blaming("SHMSIM_SUMMARY", [] { return parse_switch(setting("SHMSIM_SUMMARY", "off")); });
  }
  if (const std::string_view reason = reason_to_pass_everything_on(); !reason.empty()) {
    if (wants_summary) fmt::print(stderr, "shmsim: handles nothing {}\n", reason);
    return;
  }
  const std::string_view name = setting("SHMSIM_LIBRARY", "shmsim");
  takeover = new Takeover(name, blaming("SHMSIM_LIBRARY", [&] { return load_same_library(name); }));
}

constexpr auto initialize = [](auto real, auto... arguments) {
  try {
    refuse_other_mpi();
    // It starts a process, which is safe only until MPI registers memory with a network card.
    native::rehearse_cma();
    const int result = real(arguments...);
    if (result == MPI_SUCCESS) take_over();
    return result;
  } catch (const std::exception& error) {
    abort_job(error.what());
  }
};

/// Calls from the callbacks that MPI_Finalize runs, and from sessions that outlive it, are passed
/// on.
constexpr auto finalize = [](auto real) {
  if (const std::unique_ptr<Takeover> ending{std::exchange(takeover, nullptr)}) {
    ending->summarise(wants_summary);
  }
  return real();
};

}  // namespace

SHMSIM_INTERPOSE(Init, 2, initialize)
SHMSIM_INTERPOSE(Init_thread, 4, initialize)
SHMSIM_INTERPOSE(Finalize, 0, finalize)

}  // namespace shmsim::pmpi
