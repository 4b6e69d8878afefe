#include "shmsim/algorithms/collectives/shared/xhc/parameters.hpp"

#include "shmsim/algorithms/collectives/common.hpp"

namespace shmsim::collectives::xhc {
namespace {

constexpr Parameter chunk_size(std::string_view name, std::string_view help,
                               std::string_view preset) {
  return {.name = name, .help = help, .preset = preset, .min = line_bytes};
}

constexpr Parameter cico_limit(std::string_view name, std::string_view help,
                               std::string_view preset) {
  return {.name = name, .help = help, .preset = preset, .max = 16 * mib};
}

constexpr std::string_view chunk_help = "Bytes in a step of the pipeline";
constexpr std::string_view cico_help = "The most bytes that go through shared buffers";

/// An allreduce ends with a bcast, and has that bcast's parameters under other names.
struct BroadcastParameters {
  Parameter hierarchy;
  Parameter chunk;
  Parameter cico_max;
};

constexpr BroadcastParameters of_bcast{hierarchy, chunk_size("chunk", chunk_help, "16K"),
                                       cico_limit("cico_max", cico_help, "256")};
constexpr BroadcastParameters of_allreduce{
    xhc_hierarchy_parameter("bcast_hierarchy", "The hierarchy of its bcast", hierarchy.preset),
    chunk_size("bcast_chunk", "The chunk of its bcast", of_bcast.chunk.preset),
    cico_limit("bcast_cico_max", "The cico_max of its bcast", of_bcast.cico_max.preset)};

constexpr Parameter inlines =
    flag_parameter("inline", "A bcast of up to 56 bytes travels in its flag's line", "off");
constexpr Parameter dynamic_leader =
    flag_parameter("dynamic_leader", "The first rank to arrive leads a group of a bcast", "off");

constexpr Parameter reduce_hierarchy =
    xhc_hierarchy_parameter(hierarchy.name, hierarchy.help, "l3+numa+socket");
constexpr Parameter reduce_chunk = chunk_size("chunk", chunk_help, "16K");
constexpr Parameter reduce_cico_max = cico_limit("cico_max", cico_help, "4K");
constexpr Parameter uniform =
    flag_parameter("uniform", "Shrink chunks so that more members have work", "on");
constexpr Parameter min_chunk = chunk_size("min_chunk", "The least that a chunk shrinks to", "4K");
constexpr Parameter assist{.name = "assist",
                           .help = "Leaders combine too: in the top group, or their first chunk",
                           .preset = "top+first",
                           .kind = Parameter::Kind::word,
                           .words = "none|top|first|top+first|all"};
constexpr Parameter any_order{.name = "any_order",
                              .help = "The types for which members are combined as they arrive",
                              .preset = "integers",
                              .kind = Parameter::Kind::word,
                              .words = "never|integers|always"};

/// XHC aligns its buffers as it does its flags.
std::size_t cico_bytes(const Arguments& arguments, const Parameter& parameter) {
  return round_up(arguments[parameter], padded_word_bytes);
}

MaybeRefusal unless_several_ranks(const Shape& shape) {
  return unless(shape.ranks > 1, "needs two ranks", "auto");
}

MaybeRefusal unless_barrier_fits(const Shape& shape, const Arguments& arguments) {
  return first_of(unless_several_ranks(shape),
                  unless(arguments.integer(barrier_root) < shape.ranks,
                         "needs a root among its ranks", "xhc:hierarchy:root=0"));
}

MaybeRefusal unless_bcast_fits(const Shape& shape, const Arguments& arguments) {
  const bool is_short = shape.bytes <= broadcast_options(shape.collective, arguments).cico_max;
  return first_of(unless_several_ranks(shape),
                  unless(is_short || shape.xpmem || shape.cma,
                         "needs XPMEM or CMA for a bcast above its cico_max", "auto"));
}

MaybeRefusal unless_reduction_fits(const Shape& shape, const Arguments& arguments) {
  const bool is_short = shape.bytes <= cico_bytes(arguments, reduce_cico_max);
  return first_of(
      first_of(unless_several_ranks(shape), unless_commutative(shape, "auto")),
      first_of(unless_root_is_first(shape, "auto"),
               unless(is_short || shape.xpmem, "needs XPMEM above its cico_max", "auto")));
}

MaybeRefusal unless_allreduce_fits(const Shape& shape, const Arguments& arguments) {
  return first_of(unless_reduction_fits(shape, arguments), unless_bcast_fits(shape, arguments));
}

}  // namespace

XhcBroadcastOptions broadcast_options(Collective collective, const Arguments& arguments) {
  const bool is_bcast = collective == Collective::bcast;
  const BroadcastParameters& own = is_bcast ? of_bcast : of_allreduce;
  return {arguments.text(own.hierarchy), arguments[own.chunk], cico_bytes(arguments, own.cico_max),
          !is_bcast || arguments[inlines] != 0, arguments[dynamic_leader] != 0};
}

XhcReductionOptions reduction_options(const Arguments& arguments) {
  return {arguments.text(reduce_hierarchy),
          cico_bytes(arguments, reduce_cico_max),
          {arguments[reduce_chunk], arguments[uniform] != 0, arguments[min_chunk],
           static_cast<XhcWorkSplit::Assist>(arguments[assist])},
          static_cast<XhcReductionOptions::AnyOrder>(arguments[any_order])};
}

Algorithm describe(Collective collective, PlanFactory implementation) {
  const auto entry = [&](std::string_view summary, std::vector<Parameter> parameters,
                         MaybeRefusal (*refuses)(const Shape&, const Arguments&)) {
    return Algorithm{collective, "xhc", summary, std::move(implementation), std::move(parameters),
                     refuses};
  };
  if (collective == Collective::barrier) {
    return entry("XHC's: flags up and down a hierarchy of groups", {hierarchy, barrier_root},
                 unless_barrier_fits);
  }
  if (collective == Collective::bcast) {
    return entry("XHC's: each group copies from its leader, in a pipeline",
                 {of_bcast.hierarchy, of_bcast.chunk, of_bcast.cico_max, inlines, dynamic_leader},
                 unless_bcast_fits);
  }
  std::vector<Parameter> parameters{reduce_hierarchy, reduce_chunk, reduce_cico_max, uniform,
                                    min_chunk,        assist,       any_order};
  if (collective == Collective::reduce) {
    return entry("XHC's: each group's members combine chunks for their leader", parameters,
                 unless_reduction_fits);
  }
  parameters.insert(parameters.end(), {of_allreduce.hierarchy, of_allreduce.chunk,
                                       of_allreduce.cico_max, dynamic_leader});
  return entry("XHC's: its reduce and its bcast in one pipeline", parameters,
               unless_allreduce_fits);
}

}  // namespace shmsim::collectives::xhc
