// Machine files of version 1. Release 0.1.0 wrote those that are read here.
#include <algorithm>

#include "lstopo_text.hpp"
#include "shmsim/base/files.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/base/toml_entries.hpp"
#include "shmsim/base/units.hpp"
#include "shmsim/models/machine/former_parameters.hpp"
#include "shmsim/models/machine/machine_file.hpp"
#include "support/catch.hpp"
#include "support/refusal.hpp"

using namespace shmsim;
using Catch::Contains;
using test::refusal_of;

TEST_CASE("each value in a file of version 1 is kept with its origin, or reported as unused") {
  const std::string path =
      GENERATE(SHMSIM_SOURCE_DIR "/tests/models/version-1/machine.toml",
               SHMSIM_SOURCE_DIR "/tests/tools/measurements/machine-0.1.0.toml");
  const Machine opened = load_machine(path);
  const Machine rewritten = parse_machine_file(format_machine_file(opened), "m");
  CHECK(rewritten.observed_errors().size() == opened.observed_errors().size());
  REQUIRE_FALSE(opened.notes().empty());
  CHECK_THAT(opened.notes().back(), Contains("errors were recorded with an older model"));

  int parameters = 0;
  for (const TomlEntry& entry : parse_toml(read_text_file(path, mib), path, 1)) {
    CAPTURE(entry.table, entry.key);
    if (entry.table.starts_with("overheads.")) {
      CHECK(rewritten.overheads(entry.table.substr(entry.table.find('.') + 1)).at(entry.key) ==
            parse_number(entry.value()));
    }
    if (std::ranges::count(origin_names, entry.table) == 0) continue;
    ++parameters;
    if (const ParameterField* field = find_parameter(present_name(entry.key))) {
      CHECK(rewritten.value(*field) == parse_number(entry.value()));
      CHECK(name_of(rewritten.origin(*field), origin_names) == entry.table);
    } else {
      CHECK(std::ranges::count_if(opened.notes(), [&](const std::string& note) {
              return note.starts_with(
                  fmt::format("{}: {} = {} is not used: ", entry.origin, entry.key, entry.value()));
            }) == 1);
    }
  }
  CHECK(parameters == 60);
}

TEST_CASE("what version 1 called the node is the distance between sockets") {
  const Machine machine = load_machine(SHMSIM_SOURCE_DIR "/tests/models/version-1/machine.toml");
  CHECK(machine.value(*find_parameter("line_cross_socket_ns")) == 299.2);
  CHECK(machine.value(*find_parameter("line_same_socket_ns")) == 130);
  CHECK(machine.parameters().line_ns[Level::node] == 299.2);
}

TEST_CASE("a cost of pinning that version 1 fitted keeps its meaning where pages are larger") {
  const auto with_pages_of = [](int bytes) {
    return parse_machine_file(fmt::format("[fitted]\npin_page_ns = 9\n[topology]\nxml = '''{}'''",
                                          test::lstopo_text("", "", bytes)),
                              "m");
  };
  CHECK(with_pages_of(65536).model_digest("") == with_pages_of(4096).model_digest(""));
}

TEST_CASE("a former name is no parameter's, and its refusal says what became of it") {
  for (const FormerParameter& former : former_parameters()) {
    CAPTURE(former.name);
    CHECK(find_parameter(former.name) == nullptr);
    CHECK((find_parameter(former.successor) == nullptr) == !former.reason.empty());
    CHECK_THAT(refusal_of([&] { refuse_former_parameter(former.name); }),
               Catch::EndsWith(fmt::format("{}{}", former.successor, former.reason)));
  }
}
