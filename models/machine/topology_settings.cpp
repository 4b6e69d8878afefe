#include "shmsim/models/machine/topology_settings.hpp"

#include <algorithm>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/models/machine/binding.hpp"

namespace shmsim {
namespace {

constexpr Parameter smt_setting{.name = "smt",
                                .help = "Hardware threads of each core; on is 2, and off is 1",
                                .kind = Parameter::Kind::count,
                                .min = 1,
                                .max = 8};

double threads_per_core(const Topology& topology) {
  return std::ranges::max(sizes_of(core_bindings(topology.threads)));
}

/// A new thread gets an OS index after all present ones, as Linux numbers second threads.
void set_threads_per_core(Topology& topology, double value) {
  const auto wanted = static_cast<std::size_t>(value);
  const Bindings cores = core_bindings(topology.threads);
  if (std::ranges::all_of(cores, [&](const Binding& core) { return core.size() == wanted; }))
    return;
  if (cores.size() * wanted > max_threads) {
    throw InputError("{} cores with {} threads each are past the limit of {} hardware threads",
                     cores.size(), wanted, max_threads);
  }
  const unsigned unused =
      std::ranges::max(topology.threads, {}, &Topology::Thread::os_index).os_index + 1;
  std::vector<Topology::Thread> threads;
  for (const Binding& core : cores) {
    for (std::size_t sibling = 0; sibling < wanted; ++sibling) {
      Topology::Thread thread = topology.threads[core[std::min(sibling, core.size() - 1)]];
      if (sibling >= core.size()) {
        thread.os_index = static_cast<unsigned>(unused + (sibling - core.size()) * cores.size() +
                                                thread.location.core);
      }
      thread.location.thread = static_cast<int>(threads.size());
      threads.push_back(thread);
    }
  }
  topology.launcher_threads = topology.threads = std::move(threads);
}

Parameter cache_setting(std::string_view name, std::string_view help) {
  return {.name = name, .help = help, .min = min_cache_bytes, .max = max_cache_bytes};
}

template <std::size_t Topology::Core::* bytes>
TopologyField private_cache_field(std::string_view name, std::string_view help) {
  return {cache_setting(name, help),
          [](const Topology& topology) {
            return static_cast<double>(std::ranges::max(topology.cores, {}, bytes).*bytes);
          },
          [](Topology& topology, double value) {
            for (Topology::Core& core : topology.cores) {
              core.*bytes = static_cast<std::size_t>(value);
            }
          }};
}

TopologyField l3_field() {
  return {cache_setting("l3_bytes", "The size of each L3"),
          [](const Topology& topology) {
            return static_cast<double>(std::ranges::max(topology.l3_bytes));
          },
          [](Topology& topology, double value) {
            std::ranges::fill(topology.l3_bytes, static_cast<std::size_t>(value));
          }};
}

}  // namespace

std::span<const TopologyField> topology_fields() {
  static const std::vector<TopologyField> fields{
      {smt_setting, threads_per_core, set_threads_per_core},
      private_cache_field<&Topology::Core::l1_bytes>("l1_bytes", "The size of each core's L1"),
      private_cache_field<&Topology::Core::l2_bytes>("l2_bytes", "The size of each core's L2"),
      l3_field()};
  return fields;
}

std::size_t parse_topology_setting(const TopologyField& field, std::string_view text) {
  const bool is_word = text.find_first_of("0123456789") == std::string_view::npos;
  if (field.name == smt_setting.name && is_word) return parse_switch(text) ? 2 : 1;
  return field.parse_whole(text);
}

}  // namespace shmsim
