// A fit of several machines, from the rows that `simulate` writes to the validation of its files.
#include "support/program.hpp"

using namespace shmsim::test;
using Catch::Contains;

namespace {

const std::string two_machines_and_their_rows = R"sh(set -e
for name in old new; do printf 'name = "%s"\ninclude = "xeon-6126"\n' $name >$name.toml; done
"$shmsim" simulate --machine old.toml,new.toml --op pingpong --bytes 8 -o rows.csv
)sh";

}  // namespace

TEST_CASE("machines are fitted into a new directory, and there still select their rows") {
  const Ending ending = shell(two_machines_and_their_rows + R"sh(
"$shmsim" calibrate --machine old.toml,new.toml --from rows.csv --rounds 0 --into fitted
"$shmsim" validate --machine fitted/old.toml,fitted/new.toml --against rows.csv --format csv)sh");
  INFO(ending.err);
  CHECK(ending.status == 0);
  CHECK_THAT(ending.out, Contains("\nfitted/old.toml,") && Contains("\nfitted/new.toml,"));
  CHECK_THAT(ending.err, !Contains("got no row"));
}

TEST_CASE("a machine that loses its rows to another of the same name is not dropped silently") {
  const Ending ending = shell(two_machines_and_their_rows + R"sh(
cp old.toml copy.toml; sed -i 's/^old.toml/old/' rows.csv
"$shmsim" validate --machine old.toml,copy.toml --against rows.csv)sh");
  CHECK_THAT(ending.err, Contains("--machine old.toml got no row"));
}
