#include "shmsim/tools/simulate/fingerprints.hpp"

#include <fstream>
#include <map>
#include <span>

#include <fmt/core.h>
#include <link.h>

#include "shmsim/base/digest.hpp"
#include "shmsim/base/paths.hpp"
#include "shmsim/scenarios/benchmarks/conditions.hpp"
#include "shmsim/sim/simgrid/protocol.hpp"
#include "shmsim/tools/report/columns.hpp"

namespace shmsim {
namespace {

/// Digests the program's ELF notes. They include the build id, a hash of all its code and data.
std::string digest_of_program() {
  const auto copy_notes = [](dl_phdr_info* program, std::size_t, void* notes) {
    for (const auto& segment : std::span(program->dlpi_phdr, program->dlpi_phnum)) {
      if (segment.p_type != PT_NOTE) continue;
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers
      const auto* start = reinterpret_cast<const char*>(program->dlpi_addr + segment.p_vaddr);
      static_cast<std::string*>(notes)->append(start, segment.p_memsz);
    }
    return 1;  // Stop after the first object, which is the program itself.
  };
  std::string notes;
  dl_iterate_phdr(copy_notes, &notes);
  return digest(notes);
}

/// The line of /proc/cpuinfo that names the processor, on x86-64 or AArch64.
std::string kind_of_processor() {
  std::ifstream processors("/proc/cpuinfo");
  for (std::string line; std::getline(processors, line);) {
    if (line.starts_with("model name") || line.starts_with("CPU part")) return line;
  }
  return {};
}

template <class Item>
std::string digest_of(const std::vector<Item>& items) {
  static_assert(std::has_unique_object_representations_v<Item>);
  return digest({reinterpret_cast<const char*>(items.data()), items.size() * sizeof(Item)});
}

/// Omits the threads' OS indices, which differ between two batch allocations of the same shape.
std::string digest_of(const Machine& machine) {
  return machine.model_digest({});
}

std::string digest_of(const Network& /*network*/) {
  return digest_of_file(find_helper(sim::protocol::program_name).value_or(""));
}

}  // namespace

std::vector<std::string> fingerprints_of(const std::vector<Result>& cases,
                                         std::string_view inputs) {
  std::map<const void*, std::string> known;  // Many cases share a machine or a placement.
  const auto shared = [&](const auto& part) {
    const auto [entry, is_new] = known.try_emplace(part.get());
    if (is_new && part) entry->second = digest_of(*part);
    return entry->second;
  };
  const std::string common = digest_of_program() + std::string(inputs);

  std::vector<std::string> fingerprints;
  for (const Result& result : cases) {
    const ResolvedCase& resolved = result.resolved;
    std::string text =
        fmt::format("{} {} {} {} {}", common, shared(resolved.machine), shared(resolved.placement),
                    shared(resolved.network), resolved.asked.benchmark.verify);
    if (value_in(resolved.asked.benchmark, skew_ns) > 0) {
      text += fmt::format(" seed {}", resolved.asked.benchmark.seed);
    }
    if (resolved.backend == Backend::native) {
      static const std::string processor = kind_of_processor();
      text += " on " + processor;
    }
    for (const Column& column : columns()) {
      if (column.identifies()) text += '\n' + text_of(column.of(result));
    }
    fingerprints.push_back(digest(text));
  }
  return fingerprints;
}

}  // namespace shmsim
