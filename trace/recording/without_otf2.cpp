// Takes the place of the folder otf2/ in a build without OTF2.
#include "shmsim/base/errors.hpp"
#include "shmsim/trace/recording/files.hpp"
#include "shmsim/trace/recording/reader.hpp"
#include "shmsim/trace/recording/writer.hpp"

namespace shmsim::recording {

void require_otf2() {
  throw InputError(
      "recordings need OTF2, and this shmsim was built without it. Install OTF2 3 with its headers "
      "(libopen-trace-format2-dev on Debian), and build again");
}

Definitions read_definitions(const std::filesystem::path& /*directory*/) {
  require_otf2();
  return {};
}

void join_parts(const std::filesystem::path& /*directory*/) {
  require_otf2();
}

// The constructors throw, so the other members are never called.
// NOLINTBEGIN(readability-convert-member-functions-to-static, performance-unnecessary-value-param)

class Reader::Impl {};
Reader::Reader(const std::filesystem::path& /*directory*/, const Definitions& /*definitions*/,
               int /*rank*/) {
  require_otf2();
}
Reader::~Reader() = default;
bool Reader::read(Event& /*event*/) {
  return false;
}

class Writer::Impl {};
Writer::Writer(const std::filesystem::path& /*directory*/, int /*rank*/) {
  require_otf2();
}
Writer::~Writer() = default;
void Writer::write(const Event& /*event*/) {}
void Writer::finish(Definitions /*definitions*/, Definitions::Rank /*rank*/) {}

// NOLINTEND(readability-convert-member-functions-to-static, performance-unnecessary-value-param)

}  // namespace shmsim::recording
