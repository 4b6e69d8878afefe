#include "shmsim/scenarios/explain/description.hpp"

#include <cmath>
#include <map>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/explain/wording.hpp"

namespace shmsim {
namespace {

using namespace wording;
using Align = Layout::Align;
using Lines = std::vector<std::string>;

constexpr std::size_t most_shown = 3;
constexpr std::size_t legs_shown = 14;
constexpr double bar_length = 25;

std::string section(std::string_view label, const Lines& lines) {
  std::string text;
  for (const std::string& line : lines) text += labelled(std::exchange(label, ""), line);
  return text;
}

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

Lines inner_steps(const Explanation& explanation, const Scale& scale) {
  Lines lines;
  for (const Step& step : explanation.steps) {
    if (step.depth == 0) continue;
    Lines tried;
    for (const auto& [choice, reason] : step.selection.steps) tried.push_back(choice.text());
    const bool sized = step.shape.bytes > 0;
    lines.push_back(
        fmt::format("{:{}}{}{} on {} by {}{}, {} us on rank {}", "", 2 * (step.depth - 1),
                    name_of(step.shape.collective, collective_names),
                    sized ? " of " + amount(static_cast<double>(step.shape.bytes)) : "",
                    counted(step.shape.ranks, "rank"), fmt::join(tried, ", falling back to "),
                    step.selection.extrapolated ? " (extrapolated)" : "",
                    scale.plain(in_microseconds(step.until - step.from)), explanation.guide));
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

std::string skew(const Explanation& explanation, const Scale& scale) {
  Lines sides;
  for (const auto& [verb, early_us] :
       {std::pair{"enters", explanation.early_entry_us}, {"leaves", explanation.early_exit_us}}) {
    if (scale.round(early_us) == 0) continue;
    sides.push_back(fmt::format("{} {} us {}", verb, scale.plain(std::abs(early_us)),
                                early_us < 0 ? "later" : "earlier"));
  }
  return sides.empty() ? "" : fmt::format("the mean rank {}", fmt::join(sides, " and "));
}

/// From the parts of the path to `latency_us`, as a sum that can be checked by eye.
std::string ledger(const Explanation& explanation, const Scale& scale) {
  std::vector<double> exact;
  for (const Term& term : explanation.terms()) exact.push_back(term.us * explanation.operations);
  const std::vector<double> shown = scale.round_all(exact);
  const double completion_us = in_microseconds(explanation.path.length());

  std::array<Lines, 4> columns;
  const auto add = [&](std::string_view name, std::string us, std::string share, std::string note) {
    columns[0].push_back(fmt::format("  {}", name));
    columns[1].push_back(std::move(us) + " us");
    columns[2].push_back(std::move(share));
    columns[3].push_back(std::move(note));
  };
  for (std::size_t part = 0; part < path_terms; ++part) {
    const double share = completion_us > 0 ? exact[part] / completion_us : 0;
    add(sim::activity_names[part], scale.plain(shown[part]), fmt::format("{:.0f}%", 100 * share),
        std::string(std::lround(share * bar_length), '#'));
  }
  add("= completion", scale.plain(completion_us), "", "");
  add("skew", scale.with_sign(shown[path_terms]), "", skew(explanation, scale));
  add("other calls", scale.with_sign(shown.back()), "", "");
  const double latency_us = explanation.result.measurement->latency_us;
  const int operations = explanation.operations;
  add(operations == 1 ? "= latency" : "= mean call", scale.plain(latency_us * operations), "",
      operations == 1 ? ""
                      : fmt::format("{} messages, so a latency of {} us", operations,
                                    Scale(latency_us).plain(latency_us)));

  Layout layout;
  for (std::size_t column = 0; column < columns.size(); ++column) {
    layout.add_column(column == 1 || column == 2 ? Align::right : Align::left, columns[column]);
  }
  return layout.text();
}

// What is fought over.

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

std::string contention(const sim::LineReport& line, const Scale& scale) {
  std::vector<int> ranks(line.users.size());
  std::ranges::transform(line.users, ranks.begin(), &sim::LineUser::rank);
  return fmt::format("{}: {} by {}, queued for {} us in all", where(line),
                     counted(line.misses, "miss"), numbered("rank", ranks),
                     scale.plain(in_microseconds(line.queued)));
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

std::string hot_spots(const Explanation& explanation, const Scale& scale) {
  const auto load = [&](const Resource& resource) {
    return fmt::format("{} ({:.0f}%)", resource.name, 100 * explanation.utilisation(resource));
  };
  const auto contended = [&](const sim::LineReport& line) { return contention(line, scale); };
  const sim::LineRanking& shared = explanation.falsely_shared;
  return labelled("Busiest",
                  fmt::to_string(fmt::join(first_few(explanation.busiest, 0, load), ", "))) +
         section("Contended",
                 first_few(explanation.contended.worst, explanation.contended.count, contended)) +
         section("False sharing", first_few(shared.worst, shared.count, false_sharing)) +
         section("Remote pages", remote_pages(explanation));
}

}  // namespace

std::string describe(const Explanation& explanation) {
  const Scale scale(in_microseconds(explanation.path.length()));
  std::string text;
  if (!explanation.steps.empty()) {
    text += section("Algorithm", choices(explanation.steps.front().selection));
    text += section("Steps", inner_steps(explanation, scale));
  }
  text += labelled("Queue", queue(explanation));
  text += labelled("Protocol", protocol(explanation));
  if (explanation.traffic.messages > 0) text += labelled("Messages", messages(explanation));
  text += labelled("Payload", payload(explanation));
  text += section("Cores", cores(explanation));
  text += '\n';
  text += labelled("Critical path", fmt::format("of call {} of {}: {}", explanation.call + 1,
                                                explanation.result.measurement->iterations,
                                                route(explanation.path)));
  text += labelled("Hand-overs", hand_overs(explanation));
  return text + ledger(explanation, scale) + '\n' + hot_spots(explanation, scale);
}

}  // namespace shmsim
