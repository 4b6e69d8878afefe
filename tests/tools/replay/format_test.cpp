#include <fstream>
#include <random>

#include <boost/crc.hpp>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/files.hpp"
#include "shmsim/trace/recording/checksums.hpp"
#include "shmsim/trace/recording/crc32.hpp"
#include "shmsim/trace/recording/library_version.hpp"
#include "support/catch.hpp"
#include "support/synthetic_recording.hpp"

namespace shmsim::test {
namespace {

void flip_bit(const std::filesystem::path& path, std::size_t bit) {
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  const auto at = static_cast<std::streamoff>(bit / 8);
  const int byte = file.seekg(at).get();
  file.seekp(at).put(static_cast<char>(byte ^ (1 << bit % 8)));
}

TEST_CASE("a recording with a file cut short or missing is refused by name") {
  need_otf2();
  const std::string name =
      GENERATE("traces/1.evt", "traces/1.def", "traces.def", "traces.otf2", "traces.crc");
  const double kept = GENERATE(-1, 0, 0.5);
  CAPTURE(name, kept);
  const SyntheticRecording synthetic(
      2, [](Part& part) { part.call({collective(Collective::barrier, 0)}); });
  const std::filesystem::path file = synthetic.path() / name;
  if (kept < 0) {
    remove(file);
  } else {
    resize_file(file, static_cast<std::size_t>(kept * static_cast<double>(file_size(file))));
  }
  CHECK_THROWS_AS(Recording(synthetic.path()), InputError);
  CHECK_THROWS_WITH(Recording(synthetic.path()), Catch::Contains(name));
}

TEST_CASE("a flipped bit in any file of a recording is noticed") {
  need_otf2();
  const SyntheticRecording synthetic(
      2, [](Part& part) { part.call({collective(Collective::allreduce, 800)}); });
  std::mt19937 random(1);
  for (const char* name : {"traces.otf2", "traces.def", "traces.crc", "traces/0.evt",
                           "traces/1.evt", "traces/1.def"}) {
    const std::filesystem::path file = synthetic.path() / name;
    for (int trial = 0; trial < 40; ++trial) {
      const std::size_t bit = random() % (8 * file_size(file));
      CAPTURE(name, bit);
      flip_bit(file, bit);
      CHECK_THROWS_AS(Recording(synthetic.path()), InputError);
      flip_bit(file, bit);
    }
  }
  CHECK(Recording(synthetic.path()).calls == 2);
}

// The CRC-32 of zlib and IEEE 802.3 has the published check value cbf43926.
TEST_CASE("a recording's checksums are the standard CRC-32") {
  const TemporaryDirectory directory;
  directory.write("traces.otf2", "123456789");
  directory.write("traces.def", "");
  recording::write_checksums(directory.path(), 0);
  CHECK(read_text_file(directory.path() / "traces.crc", kib) ==
        "cbf43926 9 traces.otf2\n00000000 0 traces.def\n");

  std::string text(1000, '\0');
  std::ranges::generate(
      text, [random = std::mt19937(1)]() mutable { return static_cast<char>(random()); });
  boost::crc_32_type expected;
  expected.process_bytes(text.data(), text.size());
  CHECK(recording::crc32(text.substr(333), recording::crc32(text.substr(0, 333))) ==
        expected.checksum());
}

// Release 0.1.0 recorded tests/trace/repertoire.cpp, whose comments give the bytes.
TEST_CASE("a recording of version 1 opens whole, and replays") {
  need_otf2();
  const Recording recorded(SHMSIM_SOURCE_DIR "/tests/tools/replay/version-1");
  CHECK(recorded.definitions.version == 1);
  CHECK(recorded.mpi() == "openmpi-4.1");
  CHECK(recorded.calls == 306);
  CHECK(recorded.traffic[0][1] == 400'528);
  CHECK(recorded.unrecorded.at("MPI_Neighbor_allgather") == 3);
  CHECK(recorded.definitions.ranks.back().threads == 1);
  CHECK(predict_for_xeon(recorded).mpi_s > 0);
}

TEST_CASE("a recording of version 1 has no checksums, but a short or missing file is refused") {
  need_otf2();
  const std::string name = GENERATE("traces/1.evt", "traces/1.def", "traces.def");
  const TemporaryDirectory directory;
  copy(std::filesystem::path(SHMSIM_SOURCE_DIR "/tests/tools/replay/version-1"), directory.path(),
       std::filesystem::copy_options::recursive);
  resize_file(directory.path() / name, file_size(directory.path() / name) - 3);
  CHECK_THROWS_WITH(Recording(directory.path()), Catch::Contains(name + " is truncated"));
  remove(directory.path() / name);
  CHECK_THROWS_WITH(Recording(directory.path()), Catch::Contains(name + " is missing"));
}

TEST_CASE("a library's version and transport give its profile") {
  using recording::name_and_version;
  using recording::nearest_profile;
  const std::string_view open_mpi_5 =
      "Open MPI v5.0.8, package: Open MPI Distribution, ident: 5.0.8";
  const std::string_view mpich = "MPICH Version:      5.0.2\nMPICH Device:       ch4:ucx ofi\n";
  const std::string_view mvapich =
      "MVAPICH2 Version      :\t2.3.7\nMVAPICH2 Device       :\tch3:mrail\n";
  CHECK(nearest_profile("Open MPI v4.1.4, package: Debian OpenMPI", "ob1") == "openmpi-4.1");
  CHECK(nearest_profile(open_mpi_5, "ob1") == "openmpi-5.0");
  CHECK(nearest_profile(open_mpi_5, "ucx") == "openmpi-5.0-ucx");
  CHECK(nearest_profile(mpich, "") == "mpich-5");
  const std::string_view cray = "MPI VERSION    : CRAY MPICH version 8.1.28.2 (ANL base 3.4a2)\n";
  CHECK(nearest_profile(cray, "") == "cray-mpich-8");
  CHECK(name_and_version(cray) == "CRAY MPICH 8.1.28.2");
  CHECK(nearest_profile("MPICH Version:\t4.0.2\nMPICH Device:\tch4:ucx\n", "") == "mpich-4-ucx");
  CHECK(nearest_profile("MPICH Version:\t4.1\nMPICH Device:\tch4:ofi\nMPICH configure:\t--with-ucx",
                        "") == "mpich-4");
  CHECK(nearest_profile(mvapich, "") == "mvapich2-2.3");
  CHECK(name_and_version(open_mpi_5) == "Open MPI v5.0.8");
  CHECK(name_and_version(mpich) == "MPICH 5.0.2");
  CHECK(name_and_version(mvapich) == "MVAPICH2 2.3.7");
}

}  // namespace
}  // namespace shmsim::test
