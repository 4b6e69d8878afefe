// The profiles' decisions against the tables that were extracted from the libraries' sources.
#include <algorithm>
#include <bit>
#include <bitset>
#include <fstream>
#include <map>
#include <set>

#include "shmsim/algorithms/profiles/library.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/backends.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

namespace shmsim::test {
namespace {

using Pairs = std::map<std::string, std::string>;

struct Row {
  std::string line;
  std::string collective;
  std::array<std::size_t, 2> ranks;
  std::array<std::size_t, 2> bytes;
  Pairs condition;
  std::string algorithm;
  Pairs parameters;

  bool says(const std::string& key, std::string_view value) const {
    return condition.contains(key) && condition.at(key) == value;
  }
};

Pairs pairs_of(std::string_view text) {
  Pairs pairs;
  for (const std::string_view pair : split(text, ';')) {
    const std::size_t equals = pair.find('=');
    if (!pair.empty()) pairs.emplace(pair.substr(0, equals), pair.substr(equals + 1));
  }
  return pairs;
}

std::vector<Row> read_rows(const std::string& path) {
  std::ifstream file(path);
  std::vector<Row> rows;
  std::string line;
  std::getline(file, line);
  while (std::getline(file, line)) {
    const std::vector<std::string_view> cells = split(line, ',');
    const auto bound = [&](int cell, std::size_t far) {
      return cells[cell] == "inf" ? far : parse_size(cells[cell]);
    };
    rows.push_back({line,
                    std::string(cells[0]),
                    {bound(1, 0), bound(2, 8 * kib)},
                    {bound(3, 0), bound(4, gib)},
                    pairs_of(cells[5]),
                    std::string(cells[6]),
                    pairs_of(cells[7])});
    // The table notes this for allgather alone, but allgatherv does the same.
    if (cells[6] == "neighbor") rows.back().parameters.emplace("fallback", "ring if P odd");
  }
  return rows;
}

/// The calls at and next to the corners of a row that meet its condition. Elements are single
/// bytes.
std::vector<Shape> corners_of(const Row& row, bool bytes_are_total = false) {
  const bool vector_form = row.collective.ends_with('v');
  const std::string name = row.collective.substr(0, row.collective.size() - (vector_form ? 1 : 0));
  const auto [fewest, most] = row.ranks;
  std::vector<Shape> shapes;
  for (const std::size_t ranks :
       std::set{fewest, std::min(fewest + 1, most), std::max(most - 1, fewest), most}) {
    if (row.says("pow2", std::has_single_bit(ranks) ? "no" : "yes")) continue;
    const std::size_t share = bytes_are_total ? ranks : 1;
    for (const std::size_t bytes : {divide_up(row.bytes[0], share), row.bytes[1] / share}) {
      shapes.push_back(
          {.collective = parse_enum<Collective>("collective", name, collective_names),
           .ranks = static_cast<int>(ranks),
           .bytes = bytes,
           .commutative = !row.says("commutative", "no"),
           .built_in_reduction = !row.says("builtin_op", "no") && !row.says("commutative", "no"),
           .blocks_vary = vector_form || row.says("equal_blocks", "no"),
           .swap_in_place = row.says("in_place", "yes"),
           .cma = !row.says("cma", "no")});
    }
  }
  REQUIRE(!shapes.empty());
  return shapes;
}

/// Works out a row's note, such as "ring always (then recursive_doubling if count<P)".
std::string after_fall_backs(const Row& row, const Shape& shape) {
  const auto note = row.parameters.find("fallback");
  if (note == row.parameters.end()) return row.algorithm;
  const auto ranks = static_cast<std::size_t>(shape.ranks);
  const std::map<std::string_view, bool> holds{
      {"count<P", shape.elements() < ranks},
      {"count<pof2", shape.elements() < std::bit_floor(ranks)},
      {"count<pof2 or user-defined op",
       shape.elements() < std::bit_floor(ranks) || !shape.built_in_reduction},
      {"P not pow2", !std::has_single_bit(ranks)},
      {"P odd", ranks % 2 == 1}};
  std::string ran = row.algorithm;
  std::string_view text = note->second;
  if (const std::size_t then = text.find("(then "); then != std::string_view::npos) {
    ran = split(text, ' ').front();
    text = text.substr(then + 6, text.size() - then - 7);
  }
  const std::size_t when = text.find(" if ");
  return holds.at(text.substr(when + 4)) ? std::string(text.substr(0, when)) : ran;
}

/// shmsim's name for a library's algorithm.
std::string our_name(const Row& row, const std::string& name) {
  static const Pairs renamed{
      {"allgatherv default", "linear"},
      {"alltoallv basic_linear", "linear"},
      {"barrier k_dissemination", "bruck"},
      {"bcast scatter_recursive_doubling_allgather", "scatter_allgather"},
      {"bcast scatter_ring_allgather", "scatter_allgather_ring"},
      {"reduce reduce_scatter_gather", "rabenseifner"},
      {"allreduce reduce_scatter_allgather", "rabenseifner"},
      {"allreduce reduce_scatter_allgather_collectives", "reduce_scatter_allgather"},
      {"scatter direct", "linear_nb"},
      {"allgather brucks", "bruck"},
      {"allgather recursive_doubling_reordered", "recursive_doubling"},
      {"alltoall brucks", "modified_bruck"},
      {"alltoall bruck", "modified_bruck"},
      {"alltoall pairwise_sendrecv_replace", "inplace"},
      {"scan smp", "recursive_doubling"}};
  const auto found = renamed.find(row.collective + " " + name);
  return found == renamed.end() ? name : found->second;
}

void check_row(const Library& library, const Row& row, const std::vector<Shape>& shapes) {
  for (const Shape& shape : shapes) {
    CAPTURE(library.name(), row.line, shape.ranks, shape.bytes);
    const Selection selection = library.select(shape);
    const Choice& first = selection.steps.front().choice;
    CHECK(first.algorithm->name == our_name(row, row.algorithm));
    CHECK(!selection.extrapolated);
    for (const Arguments::Value& argument : first.arguments.values()) {
      const auto given = row.parameters.find(std::string(argument.name));
      if (given != row.parameters.end()) CHECK(argument.text == given->second);
    }
    // The tables leave out a few fall-backs that only vectors shorter than the ranks need.
    if (row.parameters.contains("fallback") ||
        shape.elements() >= static_cast<std::size_t>(shape.ranks)) {
      CHECK(selection.ran().algorithm->name == our_name(row, after_fall_backs(row, shape)));
    }
  }
}

/// Each of six bits changes one of the shape's switches, if its collective has it.
Shape with_flags(Shape shape, std::bitset<6> flags) {
  using enum Collective;
  const Collective collective = shape.collective;
  const bool reduces =
      collective == reduce || collective == allreduce || collective >= reduce_scatter;
  shape.commutative = !(reduces && flags[0]);
  shape.built_in_reduction = shape.commutative && !(reduces && flags[1]);
  shape.blocks_vary = collective >= gather && collective <= reduce_scatter && flags[2];
  shape.swap_in_place = collective == alltoall && flags[3];
  shape.cma = flags[4];
  shape.established = flags[5];
  return shape;
}

}  // namespace

TEST_CASE("Open MPI's profiles decide as its source does") {
  const auto path = shared_file("facts/openmpi-4.1.csv");
  if (!path) return;
  const std::vector<Row> rows = read_rows(*path);
  REQUIRE(rows.size() > 300);
  for (const char* name : {"openmpi-4.1", "openmpi-4.1-ucx", "openmpi-5.0", "openmpi-5.0-ucx"}) {
    const Library library(registry(), name);
    for (const Row& row : rows) {
      std::vector<Shape> shapes = corners_of(row);
      // Open MPI's table counts one block, whereas `Shape` counts the whole vector.
      if (row.collective == "reduce_scatter_block") {
        for (Shape& shape : shapes) shape.bytes *= shape.ranks;
      }
      check_row(library, row, shapes);
      if (row.collective.ends_with('v')) continue;
      const Library forced(
          registry(), name,
          {{"coll_tuned_" + row.collective + "_algorithm", row.parameters.at("id")}});
      CHECK(forced.select(shapes.back()).steps.front().choice.algorithm->name == row.algorithm);
    }
  }
}

TEST_CASE("MPICH's profile decides as its source does") {
  const auto path = shared_file("facts/mpich-4.csv");
  if (!path) return;
  const std::vector<Row> rows = read_rows(*path);
  REQUIRE(rows.size() > 50);
  const Library device(registry(), "mpich-4");
  const Library messages(registry(), "mpich-4", {{"MPIR_CVAR_DEVICE_COLLECTIVES", "none"}});
  for (const Row& row : rows) {
    // Every communicator of ours is a user's, on one node.
    if (row.says("hierarchy", "other") || row.says("node_consecutive", "no")) continue;
    std::vector<Shape> shapes = corners_of(row, row.collective == "allgather");
    // These rows follow the text of the selection tree, but the real library counts 8 ranks as
    // fewer than 8.
    for (Shape& shape : shapes) {
      if (row.collective == "alltoall" && shape.ranks == 8 && row.algorithm == "brucks") {
        shape.ranks = 9;
      }
    }
    if (row.algorithm != "use_mpir_layer") {
      check_row(row.says("layer", "mpir") ? messages : device, row, shapes);
    }
    for (Shape shape : shapes) {
      CAPTURE(row.line, shape.ranks, shape.bytes);
      const Choice by_messages = messages.select(shape).ran();
      if (row.algorithm == "use_mpir_layer") CHECK(device.select(shape).ran() == by_messages);
      shape.established = false;
      CHECK(device.select(shape).ran() == by_messages);
    }
  }
}

TEST_CASE("MVAPICH2's profile decides as its source does") {
  const auto path = shared_file("facts/mvapich2-2.3.csv");
  if (!path) return;
  const std::vector<Row> rows = read_rows(*path);
  REQUIRE(rows.size() > 100);
  for (const Row& row : rows) {
    check_row({registry(), "mvapich2-2.3", {{"mv2_table", row.condition.at("table")}}}, row,
              corners_of(row));
  }
}

TEST_CASE("no profile has a gap in its tables") {
  const std::string_view name = GENERATE(from_range(profile_names()));
  const Library library(registry(), name);
  for (std::size_t collective = 0; collective < collective_names.size(); ++collective) {
    for (const int ranks : {1, 2, 3, 4, 7, 8, 9, 16, 31, 32, 100, 128, 512, 5000}) {
      for (const std::size_t bytes : {0UL, 1UL, 100UL, 5 * kib, 300 * kib, 4 * mib}) {
        for (unsigned flags = 0; flags < 64; ++flags) {
          CAPTURE(name, collective, ranks, bytes, flags);
          REQUIRE_NOTHROW(library.select(
              with_flags({static_cast<Collective>(collective), ranks, bytes}, flags)));
        }
      }
    }
  }
}

}  // namespace shmsim::test
