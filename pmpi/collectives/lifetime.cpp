// The takeover lasts from MPI_Init to MPI_Finalize.
#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "takeover.hpp"

namespace shmsim::pmpi {
namespace {

bool wants_summary = false;

std::string_view setting(const char* variable, std::string_view usual) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0' ? value : usual;
}

bool on_any_rank(bool own) {
  PMPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_CXX_BOOL, MPI_LOR, MPI_COMM_WORLD);
  return own;
}

/// Ranks that chose different algorithms would wait for each other for ever.
void refuse_disagreement(std::string_view library) {
  const std::uint64_t own = std::hash<std::string_view>()(library);
  std::uint64_t first = own;
  PMPI_Bcast(&first, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
  if (own != first) throw InputError("the ranks have different values");
}

void take_over() {
  if (ask(PMPI_Comm_rank, MPI_COMM_WORLD) == 0) {
    wants_summary =
        blaming("SHMSIM_SUMMARY", [] { return parse_switch(setting("SHMSIM_SUMMARY", "off")); });
  }
  if (on_any_rank(ask(PMPI_Query_thread) == MPI_THREAD_MULTIPLE)) {
    if (wants_summary) std::fputs("shmsim: handles nothing under MPI_THREAD_MULTIPLE\n", stderr);
    return;
  }
  blaming("SHMSIM_LIBRARY", [] {
    const std::string_view library = setting("SHMSIM_LIBRARY", "shmsim");
    refuse_disagreement(library);
    takeover = new Takeover(library);
  });
}

}  // namespace

SHMSIM_AFTER_INIT(take_over)

extern "C" int MPI_Finalize() {
  if (takeover != nullptr) takeover->summarise(wants_summary);
  return PMPI_Finalize();
}

}  // namespace shmsim::pmpi
