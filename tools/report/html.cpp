// Puts a page's data, its scripts and the chart library into one file.
#include <algorithm>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "shmsim/tools/report/page.hpp"

namespace shmsim {
namespace {

using nlohmann::json;

constexpr int data_version = 1;

struct File {
  std::string_view name;
  std::string_view text;
};

const std::initializer_list<File> files{
#include "chart_library.inc"
#include "page_files.inc"
};

std::string_view embedded(std::string_view name) {
  return std::ranges::find(files, name, &File::name)->text;
}

json describe(const Location& location) {
  return {{"node", location.node},
          {"socket", location.socket},
          {"numa", location.numa},
          {"l3", location.l3},
          {"core", location.core}};
}

json describe(const JobView& job_view) {
  json threads;
  for (const Topology::Thread& thread : job_view.machine->topology().threads) {
    threads.push_back(describe(thread.location));
  }
  json ranks;
  for (const Location& location : job_view.placement) ranks.push_back(describe(location));
  return {{"title", job_view.title},
          {"threads", threads},
          {"ranks", ranks},
          {"loads", job_view.loads},
          {"calls", json::parse(format_grid(job_view.calls, Format::json))},
          {"traffic", job_view.traffic},
          {"trace", job_view.trace.empty() ? json() : json::parse(job_view.trace)}};
}

/// Serialises the page's data for a script element. User text occurs only in JSON strings, and
/// every `<` is escaped, so that text cannot close the element.
std::string data_of(const Page& page, std::string_view command,
                    const std::vector<std::string>& remarks) {
  json data{
      {"version", data_version},    {"command", command},
      {"heading", page.heading},    {"remarks", remarks},
      {"header", page.rows.header}, {"rows", json::parse(format_grid(page.rows, Format::json))},
      {"portraits", json::array()}};
  for (const JobView& job_view : page.job_views) data["portraits"].push_back(describe(job_view));
  return boost::replace_all_copy(data.dump(-1, ' ', false, json::error_handler_t::replace), "<",
                                 "\\u003c");
}

}  // namespace

std::string format_page(const Page& page, std::string_view command,
                        const std::vector<std::string>& remarks) {
  std::string scripts;
  for (const std::string_view name : {"chart.min", "common", "curves", "winners", "accuracy",
                                      "topology", "timeline", "application", "main"}) {
    scripts += fmt::format("<script>\n{}</script>\n", embedded(name));
  }
  return fmt::format(fmt::runtime(embedded("frame")), fmt::arg("style", embedded("style")),
                     fmt::arg("data", data_of(page, command, remarks)),
                     fmt::arg("scripts", scripts));
}

}  // namespace shmsim
