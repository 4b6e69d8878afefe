#include "shmsim/scenarios/cases/foreign_options.hpp"

#include <algorithm>
#include <array>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

struct ForeignOption {
  std::string_view names;  ///< With spaces between. Dashes in front only tell one from ours.
  std::string_view ours;
};

constexpr auto foreign_options = std::to_array<ForeignOption>({
    {"n np ntasks", "--ranks"},
    {"N nnodes", "--nodes"},
    {"-ppn ntasks-per-node tasks-per-node npernode perhost", "--ppn"},
    {"ntasks-per-socket npersocket", "--placement ppr:N:socket"},
    {"ntasks-per-core", "--placement ppr:N:core"},
    {"c cpus-per-task cpus-per-proc cpus-per-rank", "--placement core:pe=N"},
    {"m distribution cpu-bind map-by bind-to rank-by", "--placement"},
    {"rankfile rf", "--placement file:RANKFILE"},
    {"cpu-set cpu-list", "--placement cores:0+12"},
    {"use-hwthread-cpus", "--placement hwthread"},
    {"threads-per-core hint", "--set smt=N"},
    {"exclusive", "--ranks all"},
    {"mca gmca x env genv export", "--set KEY=VALUE"},
    {"host hosts hostfile machinefile nodelist", "--nodes N, with --machine for their kind,"},
});

/// Reduces `--cpu_bind=cores` to `cpu-bind`, and `-n16` to `n`.
std::string bare_option_name(std::string_view typed) {
  typed.remove_prefix(std::min(typed.find_first_not_of('-'), typed.size()));
  std::string name(typed.substr(0, typed.find_first_of("=0123456789")));
  std::ranges::replace(name, '_', '-');
  return name;
}

}  // namespace

void refuse_foreign_option(std::string_view typed) {
  const std::string name = bare_option_name(typed);
  for (const auto& [names, ours] : foreign_options) {
    const std::vector<std::string_view> known = split(names, ' ');
    if (std::ranges::count(known, name) + std::ranges::count(known, typed) == 0) continue;
    throw InputError("{} is called {} here", typed.substr(0, typed.find('=')), ours);
  }
}

}  // namespace shmsim
