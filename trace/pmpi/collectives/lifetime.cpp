// Starts intercepting collectives in MPI_Init, and stops in MPI_Finalize.
#include <cstdio>

#include "gpu.hpp"
#include "shmsim/base/digest.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/native/cma.hpp"
#include "takeover.hpp"

namespace shmsim::pmpi {
namespace {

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

/// Loads the profile, and checks that all ranks have the same one. Ranks that chose different
/// algorithms would deadlock.
Library load_same_library(std::string_view name) {
  std::optional<Library> library;
  const std::string files = digest_of_files_read_by([&] { library.emplace(load_library(name)); });
  const std::string own = digest(files + std::string(name));
  std::string first = own;
  REAL(Bcast)(first.data(), static_cast<int>(first.size()), MPI_CHAR, 0, MPI_COMM_WORLD);
  if (own != first) throw InputError("the ranks have different values, or different files");
  return std::move(*library);
}

void end_takeover() {
  const std::unique_ptr<Takeover> ending{std::exchange(takeover, nullptr)};
  if (ending && wants_summary) ending->summarise();
}

void take_over() {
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
  takeover = new Takeover(name, blaming("SHMSIM_LIBRARY", [&] { return load_same_library(name); }));
  at_finalize(end_takeover);
}

constexpr auto initialize = [](auto real, auto... arguments) {
  try {
    refuse_other_mpi();
    // This starts a process, which is safe only before MPI registers memory with a network card.
    native::probe_seccomp();
    const int result = real(arguments...);
    if (result == MPI_SUCCESS) take_over();
    return result;
  } catch (const std::exception& error) {
    abort_job(error.what());
  }
};

/// Also cleans up, since MPICH 4.0 skips the `at_finalize` callback while a session is still open.
constexpr auto finalize = [](auto real) {
  const int result = real();
  delete std::exchange(takeover, nullptr);
  return result;
};

}  // namespace

SHMSIM_INTERPOSE(Init, 2, initialize)
SHMSIM_INTERPOSE(Init_thread, 4, initialize)
SHMSIM_INTERPOSE(Finalize, 0, finalize)

}  // namespace shmsim::pmpi
