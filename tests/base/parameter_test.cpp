#include "shmsim/base/parameter.hpp"

#include "support/catch.hpp"

using namespace shmsim;

namespace {

constexpr Parameter chunk_size{.name = "chunk", .min = 1, .max = 8192};
constexpr Parameter rank_count{.name = "ranks", .kind = Parameter::Kind::count, .max = 8192};
constexpr Parameter hit_share{.name = "share", .kind = Parameter::Kind::real, .range = {0, 1}};
constexpr Parameter cma_flag{.name = "cma", .kind = Parameter::Kind::flag};
constexpr Parameter sync_word{.name = "sync", .kind = Parameter::Kind::word, .words = "flush|lock"};
constexpr Parameter condition_set{
    .name = "when", .kind = Parameter::Kind::word_set, .words = "near|small|ready"};

}  // namespace

TEST_CASE("each kind of parameter is parsed into a number, and formatted in its usual spelling") {
  const auto [parameter, typed, value, spelling] =
      GENERATE(table<Parameter, std::string, double, std::string>({
          {chunk_size, "4096", 4096, "4K"},
          {rank_count, "4096", 4096, "4096"},
          {hit_share, "2.5e-1", 0.25, "0.25"},
          {cma_flag, "true", 1, "on"},
          {sync_word, "LOCK", 1, "lock"},
          {condition_set, "ready  near", 5, "near ready"},
          {condition_set, "Always", 0, "always"},
      }));
  CHECK(parameter.parse(typed) == value);
  CHECK(parameter.format(value) == spelling);
}

TEST_CASE("a parameter refuses a value of another kind, or outside its range") {
  CHECK_THROWS_WITH(chunk_size.parse("16K"), "16K is not from 1 to 8K");
  CHECK_THROWS_WITH(chunk_size.check(1.5), "1.5 is not a whole number");
  CHECK_THROWS_WITH(rank_count.parse("4K"), "'4K' is not a whole number from 0 to 8192");
  CHECK_THROWS_WITH(hit_share.parse("-1"), "-1 is not from 0 to 1");
  CHECK_THROWS_WITH(sync_word.parse("lok"),
                    "unknown sync 'lok'; did you mean 'lock'? Choices: flush, lock");
}
