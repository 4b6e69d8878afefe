#include "shmsim/base/files.hpp"

#include <csignal>

#include <sys/resource.h>

#include "shmsim/base/toml_entries.hpp"
#include "shmsim/base/units.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/refusal.hpp"

using namespace shmsim;
using Catch::Contains;
using test::refusal_of;
namespace fs = std::filesystem;

TEST_CASE("a text file is read without its byte-order mark, and only if it is small enough") {
  const test::TemporaryDirectory directory;
  CHECK(read_text_file(directory.write("marked", "\xEF\xBB\xBFtext"), kib) == "text");
  CHECK(read_text_file(directory.write("full", std::string(kib, 'x')), kib).size() == kib);

  const auto refusal = [](const fs::path& path) {
    return refusal_of([&] { read_text_file(path, kib); });
  };
  CHECK_THAT(refusal(directory.write("long", std::string(kib + 1, 'x'))), Contains("1KiB"));
  CHECK_THAT(refusal("/dev/zero"), Contains("limit"));
  CHECK_THAT(refusal(directory.write("wide", std::string("a\0b\0", 4))), Contains("UTF-8"));
  CHECK_THAT(refusal(directory.path()), Contains("Is a directory"));
  CHECK_THAT(refusal(directory.path() / "absent"), Contains("No such file"));
}

TEST_CASE("a write that fails half way leaves the old file, and nothing else") {
  const test::TemporaryDirectory directory;
  const std::string path = directory.write("results", "old");

  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{100, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  CHECK_THROWS_AS(write_file(path, std::string(200, 'x')), RunError);
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);

  CHECK(read_text_file(path, kib) == "old");
  CHECK(std::distance(fs::directory_iterator(directory.path()), {}) == 1);
}

TEST_CASE("replacing a file keeps its permissions and the links to it") {
  const test::TemporaryDirectory directory;
  const std::string path = directory.write("results", "old");
  const fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(path, owner_only);
  fs::create_symlink("results", directory.path() / "latest");
  write_file(directory.path() / "latest", "new");
  CHECK(read_text_file(path, kib) == "new");
  CHECK(fs::status(path).permissions() == owner_only);
}

TEST_CASE("TOML values come in the file's order, as they would be typed") {
  const auto entries = parse_toml("version = 1\nz = [1, 2.5]\na = true\n[t]\nk = 'v'", "f", 1);
  REQUIRE(entries.size() == 3);
  CHECK(entries[0].values == std::vector<std::string>{"1", "2.5"});
  CHECK(entries[1].value() == "true");
  CHECK(entries[2].table == "t");
  CHECK(entries[2].origin == "f:5");
}

TEST_CASE("any text survives as a TOML string") {
  const std::string text = GENERATE("", "plain", "a \"b\" \\c", "two\nlines\n", "\nstarts empty",
                                    "'''\n'", "cr\r\nlf\té");
  CHECK(parse_toml("key = " + toml_string(text), "f", 1).front().value() == text);
}
