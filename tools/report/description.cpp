#include "shmsim/tools/report/description.hpp"

#include <cmath>
#include <map>
#include <set>
#include <utility>

#include <fmt/ranges.h>

#include "shmsim/base/text.hpp"
#include "shmsim/models/machine/placement.hpp"
#include "shmsim/tools/report/columns.hpp"
#include "shmsim/tools/report/table.hpp"
#include "shmsim/tools/report/wording.hpp"

namespace shmsim {
namespace {

using namespace wording;
using Align = TextColumns::Align;
using Lines = std::vector<std::string>;

constexpr std::size_t most_shown = 3;
constexpr std::size_t steps_shown = 24;
constexpr std::size_t legs_shown = 14;
constexpr double bar_length = 25;

/// What takes the time in each part of the critical path, and the facts that bear on it.
struct PathPart {
  std::string_view cause;
  std::array<std::string_view, 2> evidence;
};
constexpr std::array<PathPart, path_terms> path_parts{{
    {"The library's own instructions for each message take the time, not the movement of data.",
     {"Messages", "Queue"}},
    {"Ranks wait for single cache lines to travel from one core to another.",
     {"Hand-overs", "Contended"}},
    {"Ranks stream through the payload to copy it.", {"Protocol", "Payload"}},
    {"Ranks stream through the payload to combine it.", {"Algorithm", "Payload"}},
    {"The kernel makes system calls, pins pages and copies between processes.",
     {"Protocol", "Payload"}},
    {"Ranks wait behind each other for a cache line, a link or a lock.", {"Busiest", "Contended"}},
    {"Ranks compute outside the library, and no message moves on meanwhile.",
     {"Algorithm", "Protocol"}},
    {"Messages wait at a network card, or pass through it.", {"Messages", "Busiest"}},
    {"Messages are on their way between nodes.", {"Hand-overs", "Protocol"}},
}};

// What runs.

Lines choices(const Selection& selection) {
  Lines lines;
  for (const auto& [choice, reason] : selection.steps) {
    lines.push_back(
        fmt::format("{}{}: {}", lines.empty() ? "" : "falls back to ", choice.text(), reason));
  }
  if (selection.extrapolated) {
    lines.emplace_back("extrapolated: what is known of the library does not cover this call");
  }
  return lines;
}

Lines inner_steps(const Explanation& explanation, int first_depth, const TimeFormat& times) {
  Lines lines;
  for (const Step& step : explanation.steps) {
    if (step.depth < first_depth) continue;
    if (lines.size() == steps_shown) {
      lines.emplace_back("...");
      break;
    }
    Lines tried;
    for (const auto& [choice, reason] : step.selection.steps) tried.push_back(choice.text());
    const bool sized = step.shape.bytes > 0;
    lines.push_back(
        fmt::format("{:{}}{}{} on {} by {}{}, {} us on rank {}", "", 2 * (step.depth - first_depth),
                    name_of(step.shape.collective, collective_names),
                    sized ? " of " + amount(static_cast<double>(step.shape.bytes)) : "",
                    counted(step.shape.ranks, "rank"), fmt::join(tried, ", falling back to "),
                    step.selection.extrapolated ? " (extrapolated)" : "",
                    times.plain(in_microseconds(step.until - step.from)), explanation.steps_rank));
  }
  return lines;
}

Lines cores(const Explanation& explanation) {
  struct Socket {
    std::vector<int> ranks;
    std::vector<int> cores;
    std::set<int> l3s;
    std::set<int> numa_nodes;
  };
  std::map<int, Socket> sockets;
  for (int rank = 0; rank < std::ssize(explanation.ranks); ++rank) {
    const Location& at = (*explanation.result.resolved.placement)[rank];
    if (at.node != 0) continue;
    Socket& socket = sockets[at.socket];
    socket.ranks.push_back(rank);
    socket.cores.push_back(at.core);
    socket.l3s.insert(at.l3);
    socket.numa_nodes.insert(at.numa);
  }
  Lines lines;
  for (const auto& [number, socket] : sockets) {
    lines.push_back(fmt::format(
        "{} on {} (socket {}, {}, {})", numbered("rank", socket.ranks),
        numbered("core", socket.cores), number,
        numbered("NUMA node", std::vector(socket.numa_nodes.begin(), socket.numa_nodes.end())),
        numbered("L3", std::vector(socket.l3s.begin(), socket.l3s.end()))));
  }
  return lines;
}

std::string nodes(const Explanation& explanation) {
  const ResolvedCase& resolved = explanation.result.resolved;
  const Network& network = *resolved.network;
  return fmt::format("{} on {}; a card is on NUMA node {}, and takes {} ns a message. On node 0:",
                     counted(ranks_by_node(*resolved.placement).size(), "node"), network.name,
                     network.parameters.card_numa, network.parameters.card_message_ns);
}

// Where the time goes.

std::string route(const sim::CriticalPath& path) {
  Lines ranks;
  for (std::size_t leg = 0; leg < path.legs.size(); ++leg) {
    if (leg == legs_shown / 2 && path.legs.size() > legs_shown + 1) {
      ranks.emplace_back("...");
      leg = path.legs.size() - legs_shown / 2;
    }
    ranks.push_back(std::to_string(path.legs[leg].rank));
  }
  return fmt::format("{} {}", ranks.size() == 1 ? "rank" : "ranks", fmt::join(ranks, " > "));
}

std::string skew(const Explanation& explanation, const TimeFormat& times) {
  Lines sides;
  for (const auto& [verb, early_us] :
       {std::pair{"enters", explanation.early_entry_us}, {"leaves", explanation.early_exit_us}}) {
    if (times.round(early_us) == 0) continue;
    sides.push_back(fmt::format("{} {} us {}", verb, times.plain(std::abs(early_us)),
                                early_us < 0 ? "later" : "earlier"));
  }
  return sides.empty() ? "" : fmt::format("the mean rank {}", fmt::join(sides, " and "));
}

/// Sums the parts of the critical path up to `latency_us`, so that the reader can check the sum.
std::vector<TermLine> term_lines(const Explanation& explanation, const TimeFormat& times) {
  std::vector<double> exact;
  for (const Term& term : explanation.terms()) exact.push_back(term.us * explanation.operations);
  const std::vector<double> shown = times.round_all(exact);
  const double completion_us = in_microseconds(explanation.path.length());

  std::vector<TermLine> lines;
  for (std::size_t part = 0; part < path_terms; ++part) {
    if (!explanation.shows(part)) continue;
    lines.push_back({blank_terms[part].name, times.plain(shown[part]),
                     completion_us > 0 ? exact[part] / completion_us : 0});
  }
  lines.push_back({"= completion", times.plain(completion_us)});
  lines.push_back({"skew", times.with_sign(shown[path_terms]), {}, skew(explanation, times)});
  lines.push_back({"other calls", times.with_sign(shown.back())});
  const double latency_us = explanation.result.measurement->latency_us;
  const int operations = explanation.operations;
  lines.push_back(
      {operations == 1 ? "= latency" : "= mean call", times.plain(latency_us * operations)});
  if (operations > 1) {
    lines.back().note = fmt::format("{} {}, so a latency of {} us", operations,
                                    explanation.is_one_sided() ? "operations" : "messages",
                                    TimeFormat(latency_us).plain(latency_us));
  }
  const auto [low, high] = *range_of(explanation.result);
  lines.back().note += fmt::format("{}range {} to {} us", operations > 1 ? "; " : "",
                                   short_number(low), short_number(high));
  return lines;
}

std::string bottleneck(const Explanation& explanation, std::size_t part) {
  const Term largest = explanation.terms()[part];
  const double completion_us = in_microseconds(explanation.path.length());
  std::string_view meaning;
  if (part == cards_term) meaning = ": messages queue at the card that a node's ranks share";
  if (part == network_term) meaning = ": its latency and bandwidth";
  return fmt::format(
      "the {}, with {:.0f}% of the path{}", largest.name,
      completion_us > 0 ? 100 * largest.us * explanation.operations / completion_us : 0, meaning);
}

// Contended resources.

template <class Item, class Phrase>
Lines first_few(const std::vector<Item>& items, std::size_t count, Phrase phrase) {
  Lines lines;
  for (const Item& item : std::span(items).first(std::min(items.size(), most_shown))) {
    lines.push_back(phrase(item));
  }
  if (count > lines.size()) lines.push_back(fmt::format("and {} more", count - lines.size()));
  if (lines.empty()) lines.emplace_back("none");
  return lines;
}

std::string where(const sim::LineReport& line) {
  return fmt::format("{} + {:#x}", line.region, line.offset);
}

std::string contention(const sim::LineReport& line, const TimeFormat& times) {
  std::vector<int> ranks(line.users.size());
  std::ranges::transform(line.users, ranks.begin(), &sim::LineUser::rank);
  return fmt::format("{}: {} by {}, queued for {} us in all", where(line),
                     counted(line.misses, "miss"), numbered("rank", ranks),
                     times.plain(in_microseconds(line.queued)));
}

std::string false_sharing(const sim::LineReport& line) {
  const auto uses = [](const sim::LineUser& user) {
    return fmt::format("rank {} {} {}", user.rank, user.wrote ? "writes" : "reads",
                       numbered("byte", sim::positions_in(user.bytes)));
  };
  return fmt::format("{}: {}; {}", where(line), counted(line.misses, "miss"),
                     fmt::join(first_few(line.users, line.users.size(), uses), ", "));
}

Lines remote_pages(const Explanation& explanation) {
  if (explanation.remote.empty()) return {"none"};
  const RemotePages& most = explanation.remote.front();
  return {fmt::format("{} on other NUMA nodes, {} of it not cached; most in {} ({})",
                      amount(explanation.all_remote.bytes),
                      amount(explanation.all_remote.from_memory), most.name,
                      amount(most.use.bytes))};
}

std::vector<Fact> contention_facts(const Explanation& explanation, const TimeFormat& times) {
  const auto load = [&](const Resource& resource) {
    return fmt::format("{} ({:.0f}%)", resource.name, 100 * explanation.utilisation(resource));
  };
  const auto contended = [&](const sim::LineReport& line) { return contention(line, times); };
  const sim::LineRanking& shared = explanation.falsely_shared;
  return {
      {"Busiest", {fmt::to_string(fmt::join(first_few(explanation.busiest, 0, load), ", "))}},
      {"Contended", first_few(explanation.contended.worst, explanation.contended.count, contended)},
      {"False sharing", first_few(shared.worst, shared.count, false_sharing)},
      {"Remote pages", remote_pages(explanation)}};
}

// The whole description.

std::vector<Fact> what_runs(const Explanation& explanation, const TimeFormat& times) {
  std::vector<Fact> facts;
  const bool is_collective =
      explanation.result.resolved.asked.benchmark.op->collective().has_value();
  if (is_collective) {
    facts.push_back({"Algorithm", choices(explanation.steps.front().selection)});
  } else if (const Lines& reasons = explanation.result.measurement->reasons; !reasons.empty()) {
    facts.push_back({explanation.is_one_sided() ? "Path" : "Algorithm", reasons});
  } else if (const std::string& ran = explanation.result.measurement->ran; !ran.empty()) {
    facts.push_back({"Algorithm", {ran}});
  }
  const Lines steps = inner_steps(explanation, is_collective ? 1 : 0, times);
  if (!steps.empty()) facts.push_back({"Steps", steps});
  if (const std::optional<double> overlap = overlap_pct(explanation.result)) {
    const Measurement& measurement = *explanation.result.measurement;
    facts.push_back(
        {"Overlap",
         {fmt::format("{:.0f}% of the {} us that the call takes alone, with {} us of computation",
                      *overlap, times.plain(measurement.pure_us),
                      times.plain(measurement.compute_us))}});
  }
  facts.push_back({"Queue", {queue(explanation)}});
  facts.push_back({"Protocol", {protocol(explanation)}});
  if (explanation.traffic.messages > 0) facts.push_back({"Messages", {messages(explanation)}});
  facts.push_back({"Payload", {payload(explanation)}});
  if (explanation.result.resolved.network) facts.push_back({"Nodes", {nodes(explanation)}});
  facts.push_back({"Cores", cores(explanation)});
  return facts;
}

std::string format_facts(const std::vector<Fact>& facts) {
  std::string text;
  for (auto [label, lines] : facts) {
    for (const std::string& line : lines) text += labelled(std::exchange(label, ""), line);
  }
  return text;
}

std::string format_terms(const std::vector<TermLine>& lines) {
  std::array<Lines, 4> columns;
  for (const auto& [name, us, share, note] : lines) {
    columns[0].push_back(fmt::format("  {}", name));
    columns[1].push_back(us + " us");
    columns[2].push_back(share ? fmt::format("{:.0f}%", 100 * *share) : "");
    columns[3].push_back(share ? std::string(std::lround(*share * bar_length), '#') : note);
  }
  TextColumns layout;
  for (std::size_t column = 0; column < columns.size(); ++column) {
    layout.add_column(column == 1 || column == 2 ? Align::right : Align::left, columns[column]);
  }
  return layout.text();
}

}  // namespace

Description description_of(const Explanation& explanation) {
  const TimeFormat times(in_microseconds(explanation.path.length()));
  const Terms terms = explanation.terms();
  const std::span parts = std::span(terms).first(path_terms);
  const std::size_t largest = std::ranges::max_element(parts, {}, &Term::us) - parts.begin();
  const std::string path =
      fmt::format("of call {} of {}: {}", explanation.call + 1,
                  explanation.result.measurement->iterations, route(explanation.path));
  return {.what_runs = what_runs(explanation, times),
          .path = {{"Critical path", {path}}, {"Hand-overs", {hand_overs(explanation)}}},
          .terms = term_lines(explanation, times),
          .contention = contention_facts(explanation, times),
          .bottleneck = bottleneck(explanation, largest),
          .cause = path_parts[largest].cause,
          .evidence = path_parts[largest].evidence};
}

std::string describe(const Explanation& explanation) {
  const Description description = description_of(explanation);
  std::string text = format_facts(description.what_runs) + '\n' + format_facts(description.path) +
                     format_terms(description.terms) + '\n';
  if (explanation.result.resolved.network) text += labelled("Bottleneck", description.bottleneck);
  return text + format_facts(description.contention);
}

}  // namespace shmsim
