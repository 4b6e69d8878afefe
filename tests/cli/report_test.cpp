// The pages of `--report`, as Chromium draws them.
#include <iostream>

#include "support/program.hpp"

using namespace shmsim;
using Catch::Contains;
using nlohmann::json;

namespace {

/// Runs after the page's own scripts. It picks each menu's last value, hovers over each chart, and
/// leaves what a reader would then see in place of the page.
constexpr std::string_view reader = R"(<script>
addEventListener('load', () => {
  for (let menu = 0; menu < document.querySelectorAll('select').length; ++menu) {
    const select = document.querySelectorAll('select')[menu];
    select.selectedIndex = select.length - 1;
    select.onchange();
  }
  setTimeout(() => {
    const all = selector => [...document.querySelectorAll(selector)];
    const charts = all('canvas').map(canvas => {
      const chart = Chart.getChart(canvas);
      chart.tooltip.setActiveElements([{datasetIndex: 0, index: 0}], {x: 0, y: 0});
      const pixels = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data;
      return {axes: Object.values(chart.options.scales).map(axis => axis.title.text).join('|'),
              series: chart.data.datasets.map(dataset => dataset.label ?? ''),
              hover: chart.tooltip.body[0].lines.join(' '),
              ink: pixels.filter((value, at) => at % 4 === 3 && value > 0).length};
    });
    const seen = {charts, headings: all('h2').map(heading => heading.textContent.split(':')[0]),
                  cells: all('.map td[title]').length, seats: all('.core.used').length,
                  images: all('img').length, text: document.body.innerText,
                  requests: performance.getEntriesByType('resource').length};
    document.body.textContent = `SEEN ${encodeURIComponent(JSON.stringify(seen))} END`;
  });
});
</script>)";

std::string decoded(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); at += text[at] == '%' ? 3 : 1) {
    plain += text[at] == '%'
                 ? static_cast<char>(std::stoi(std::string(text.substr(at + 1, 2)), nullptr, 16))
                 : text[at];
  }
  return plain;
}

/// The commands end with the options of one that takes `--report`. Nothing without Chromium.
std::optional<json> page_of(const std::string& commands) {
  if (test::shell("command -v chromium").status != 0) {
    test::skip("Chromium");
    return std::nullopt;
  }
  const test::Ending ending = test::shell(fmt::format(
      "set -e\n{} --report page.html >&2\ncat >> page.html <<'END'\n{}\nEND\n"
      "[ $(id -u) = 0 ] && sandbox=--no-sandbox\n"
      "timeout 120 chromium --headless $sandbox --disable-gpu --disable-quic --no-first-run "
      "--disable-background-networking --disable-component-update --disable-sync "
      "--enable-logging=stderr "
      "--user-data-dir=profile --window-size=1200,900 --virtual-time-budget=5000 --dump-dom "
      "page.html",
      commands, reader));
  CAPTURE(ending.err);
  REQUIRE_THAT(ending.err, !Contains("CONSOLE"));
  const std::size_t start = ending.out.rfind("SEEN %");
  REQUIRE(start != std::string::npos);
  json seen =
      json::parse(decoded(ending.out.substr(start + 5, ending.out.rfind(" END") - start - 5)));
  CHECK(seen["requests"] == 0);
  for (const json& chart : seen["charts"]) {
    CHECK_THAT(chart["axes"], Contains("(µs)"));
    CHECK_THAT(chart["hover"], Contains(" µs"));
    CHECK(chart["ink"] > 1000);
  }
  return seen;
}

json headings(std::initializer_list<const char*> names) {
  return std::vector<std::string>(names.begin(), names.end());
}

}  // namespace

TEST_CASE("a sweep's page has curves, the winners, the topology and a timeline") {
  const auto page = page_of(
      "\"$shmsim\" simulate --machine xeon-6126 --op allreduce --algorithm ring,rabenseifner "
      "--ranks 4,16 --bytes 8,4K,1M --placement socket");
  if (!page) return;
  CHECK(page->at("headings") ==
        headings({"Latency", "The winner", "Topology", "Timeline", "Topology", "Timeline"}));
  CHECK(page->at("charts")[0]["series"] == headings({"ring", "rabenseifner"}));
  CHECK(page->at("charts")[0]["axes"] == "Message size (bytes)|Latency (µs)");
  CHECK(page->at("charts")[1]["series"].back() == "critical path");
  CHECK(page->at("cells") == 2 * 3);
  CHECK(page->at("seats") == 2 * 16);
  CHECK_THAT(page->at("text"), Contains("link from NUMA node 0 to socket 1"));
}

TEST_CASE("each command's page shows what it has found") {
  using Row = std::pair<std::string, json>;
  const auto [command, due] = GENERATE(values<Row>({
      {"run --op pingpong --bytes 8,64 --iterations 10",
       headings({"Latency", "Topology", "Topology"})},
      {"explain --machine xeon-6126 --ranks 8 --bytes 4K",
       headings({"Latency", "Topology", "Timeline"})},
      {"place --machine xeon-6126 --ranks 2 --op pingpong --bytes 8",
       headings({"Latency", "Topology", "Timeline"})},
      {"tune --machine xeon-6126 --op bcast --ranks 3,4 --bytes 8..32",
       headings({"Latency", "The winner", "Topology", "Timeline"})},
      {"validate --against rows.csv --machine xeon-6126",
       headings({"Predicted against measured", "Latency"})},
  }));
  const auto page = page_of(
      "printf 'op,ranks,bytes,latency_us\\nbcast,4,8,0.5\\nbcast,4,4096,2\\n' > "
      "rows.csv\n\"$shmsim\" " +
      command);
  if (!page) return;
  CAPTURE(command, page->at("headings"));
  REQUIRE(page->at("headings").size() >= due.size());
  CHECK(std::equal(due.begin(), due.end(), page->at("headings").begin()));
}

TEST_CASE("names from a user's files stay text on the page") {
  const std::string name = "</script><img src=x onerror=alert(1)><!--{data}.toml";
  const auto page = page_of(
      fmt::format("mkdir '<'; printf 'version = 1\\ninclude = \"shmsim\"\\n' > '{0}'\n"
                  "\"$shmsim\" simulate --machine xeon-6126 --library 'mpich-4,{0}' --bytes 8,16",
                  name));
  if (!page) return;
  CHECK(page->at("images") == 0);
  CHECK(page->at("charts")[0]["series"][1] == name);
  CHECK_THAT(page->at("text"), Contains(name));
}

TEST_CASE("a page that cannot be written is refused before any work") {
  CHECK_THAT(test::program("simulate --report missing/page.html").err,
             Contains("--report: cannot write"));
  const test::Ending ending = test::program("simulate --report same -o same");
  CHECK(ending.status == 2);
  CHECK_THAT(ending.err, Contains("also the file of --report"));
}
