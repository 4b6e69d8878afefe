#include "shmsim/algorithms/comm/tree.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <string>

#include <fmt/ranges.h>

#include "support/catch.hpp"

using namespace shmsim;

namespace {

using Shaper = std::function<Tree(Rooted)>;

const std::map<std::string, Shaper> shapes{
    {"flat", Tree::flat},
    {"one chain", [](Rooted at) { return Tree::chain(at, 1); }},
    {"four chains", [](Rooted at) { return Tree::chain(at, 4); }},
    {"3-ary", [](Rooted at) { return Tree::kary(at, 3); }},
    {"binary", Tree::binary},
    {"binomial", Tree::binomial},
    {"4-nomial", [](Rooted at) { return Tree::knomial(at, 4); }},
    {"in-order binomial", Tree::in_order_binomial}};

std::string children_of_eight(const Shaper& shape, int root = 0) {
  std::vector<std::string> lists;
  for (int rank = 0; rank < 8; ++rank) {
    const Tree tree = shape({rank, 8, root});
    if (!tree.is_leaf()) lists.push_back(fmt::format("{}:{}", rank, fmt::join(tree.children, ",")));
  }
  return fmt::format("{}", fmt::join(lists, " "));
}

Tree in_order_binary(Rooted at) {
  return Tree::in_order_binary(at.rank, at.size);
}

/// Lists the ranks in preorder, and checks that each child names its parent.
void descend(const Shaper& shape, Rooted at, int parent, std::vector<int>& visited) {
  const Tree tree = shape(at);
  REQUIRE(tree.parent == parent);
  visited.push_back(at.rank);
  for (const int child : tree.children) descend(shape, {child, at.size, at.root}, at.rank, visited);
}

}  // namespace

TEST_CASE("trees of eight ranks have Open MPI's shapes") {
  CHECK(children_of_eight(shapes.at("binary")) == "0:1,2 1:3,5 2:4,6 3:7");
  CHECK(children_of_eight(shapes.at("binomial")) == "0:1,2,4 1:3,5 2:6 3:7");
  CHECK(children_of_eight(shapes.at("in-order binomial")) == "0:1,2,4 2:3 4:5,6 6:7");
  CHECK(children_of_eight(shapes.at("4-nomial")) == "0:4,1,2,3 4:5,6,7");
  CHECK(children_of_eight(shapes.at("four chains")) == "0:1,3,5,7 1:2 3:4 5:6");
  CHECK(children_of_eight(shapes.at("3-ary")) == "0:1,2,3 1:4,5,6 2:7");
  CHECK(children_of_eight(in_order_binary) == "1:0 3:2,1 6:5,4 7:6,3");
}

TEST_CASE("another root rotates a tree, but a flat one keeps rank order") {
  CHECK(children_of_eight(shapes.at("binomial"), 6) == "0:4 1:5 6:7,0,2 7:1,3");
  CHECK(children_of_eight(shapes.at("flat"), 6) == "6:0,1,2,3,4,5,7");
}

TEST_CASE("every tree reaches each rank once") {
  for (const auto& shape : shapes) {
    for (int size = 1; size <= 70; ++size) {
      CAPTURE(shape.first, size);
      const int root = size * 2 / 3;
      std::vector<int> visited;
      descend(shape.second, {root, size, root}, Tree::none, visited);
      std::ranges::sort(visited);
      REQUIRE(std::ssize(visited) == size);
      REQUIRE(std::ranges::adjacent_find(visited) == visited.end());
    }
  }
}

TEST_CASE("the in-order binary tree visits the ranks from last to first") {
  for (int size = 1; size <= 70; ++size) {
    std::vector<int> visited;
    descend(in_order_binary, {size - 1, size}, Tree::none, visited);
    REQUIRE(std::ssize(visited) == size);
    REQUIRE(std::ranges::adjacent_find(visited, std::less_equal()) == visited.end());
  }
}

TEST_CASE("a binomial subtree ends at the next multiple of its size, or with the ranks") {
  const Rooted at{0, 11, 3};
  CHECK(binomial_subtree(at, at.absolute(0)).size() == 11);
  CHECK(binomial_subtree(at, at.absolute(4)).end == 8);
  CHECK(binomial_subtree(at, at.absolute(8)).end == 11);
  CHECK(binomial_subtree(at, at.absolute(5)).size() == 1);
}
