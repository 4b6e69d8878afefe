// Writes a trace with the OTF2 library, by Score-P's conventions.
#pragma once

#include <functional>
#include <map>
#include <numeric>

#include <otf2/otf2.h>

#include "support/files.hpp"

namespace shmsim::test {

/// The calls of one rank. Its clock has two ticks in a nanosecond.
class ScorepRank {
 public:
  using Regions = std::map<std::string, OTF2_RegionRef>;

  // A rank's own numbers for its communicators, which a table maps to those of the archive.
  static constexpr OTF2_CommRef world = 0;
  static constexpr OTF2_CommRef self = 1;
  static constexpr OTF2_CommRef reversed = 2;
  static constexpr OTF2_CommRef first_and_others = 3;  ///< An intercommunicator.

  ScorepRank(int own, OTF2_EvtWriter* out, Regions& regions)
      : rank(own), out_(out), regions_(regions) {}

  template <class... Fields>
  void record(OTF2_ErrorCode (*writer)(OTF2_EvtWriter*, OTF2_AttributeList*, OTF2_TimeStamp,
                                       Fields...),
              std::type_identity_t<Fields>... fields) {
    writer(out_, nullptr, now_, fields...);
  }

  void pass(std::chrono::nanoseconds time) { now_ += 2 * time.count(); }
  OTF2_TimeStamp now() const { return now_; }

  /// A function of MPI or of the application.
  void region(const std::string& name, const std::function<void()>& body = [] {}) {
    const OTF2_RegionRef region = regions_.try_emplace(name, regions_.size()).first->second;
    record(OTF2_EvtWriter_Enter, region);
    body();
    record(OTF2_EvtWriter_Leave, region);
  }

  /// A call with one record.
  void call(const std::string& name, auto writer, auto... fields) {
    region(name, [&] { record(writer, fields...); });
  }

  void collective(OTF2_CollectiveOp operation, std::uint64_t sent, std::uint64_t received,
                  std::uint32_t root = OTF2_COLLECTIVE_ROOT_NONE, OTF2_CommRef comm = world,
                  const std::string& name = "MPI_Allreduce") {
    region(name, [&] {
      record(OTF2_EvtWriter_MpiCollectiveBegin);
      record(OTF2_EvtWriter_MpiCollectiveEnd, operation, comm, root, sent, received);
    });
  }

  int rank;

 private:
  OTF2_EvtWriter* out_;
  Regions& regions_;
  OTF2_TimeStamp now_ = 1'000'000'000'000;
};

/// Each rank runs `program` between MPI_Init and MPI_Finalize.
class ScorepArchive {
 public:
  ScorepArchive(int ranks, const std::function<void(ScorepRank&)>& program,
                const char* creator = "Score-P 8.4")
      : archive_(OTF2_Archive_Open(path().c_str(), "traces", OTF2_FILEMODE_WRITE,
                                   OTF2_CHUNK_SIZE_MIN, OTF2_CHUNK_SIZE_MIN, OTF2_SUBSTRATE_POSIX,
                                   OTF2_COMPRESSION_NONE)) {
    static const OTF2_FlushCallbacks flush{[](auto...) -> OTF2_FlushType { return OTF2_FLUSH; },
                                           nullptr};
    OTF2_Archive_SetFlushCallbacks(archive_, &flush, nullptr);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive_);
    OTF2_Archive_SetCreator(archive_, creator);
    OTF2_Archive_OpenEvtFiles(archive_);
    OTF2_Archive_OpenDefFiles(archive_);
    for (int rank = 0; rank < ranks; ++rank) write_rank(rank, program);
    OTF2_Archive_CloseEvtFiles(archive_);
    OTF2_Archive_CloseDefFiles(archive_);
    out_ = OTF2_Archive_GetGlobalDefWriter(archive_);
    OTF2_GlobalDefWriter_WriteClockProperties(out_, 2'000'000'000, 1'000'000'000'000, 0,
                                              OTF2_UNDEFINED_TIMESTAMP);
    define_regions();
    define_locations();
    define_comms();
    OTF2_Archive_Close(archive_);
  }

  std::filesystem::path path() const { return directory_.path() / "scorep"; }

 private:
  /// Locations are not numbered as ranks are.
  static OTF2_LocationRef location_of(int rank) { return 100 - rank; }

  void write_rank(int rank, const std::function<void(ScorepRank&)>& program) {
    OTF2_EvtWriter* events = OTF2_Archive_GetEvtWriter(archive_, location_of(rank));
    ScorepRank own(rank, events, regions_);
    own.region("main", [&] {
      own.region("MPI_Initialized");
      own.pass(std::chrono::seconds(1));
      own.collective(OTF2_COLLECTIVE_OP_CREATE_HANDLE, 0, 0, OTF2_COLLECTIVE_ROOT_NONE,
                     ScorepRank::world, "MPI_Init");
      program(own);
      own.region("MPI_Finalize", [&] { own.pass(std::chrono::seconds(1)); });
      own.pass(std::chrono::seconds(1));
    });
    OTF2_EvtWriter_GetNumberOfEvents(events, &records_.emplace_back());
    OTF2_Archive_CloseEvtWriter(archive_, events);

    OTF2_DefWriter* mappings = OTF2_Archive_GetDefWriter(archive_, location_of(rank));
    const std::array<std::uint32_t, 4> comms{1, 2, 3, 4};
    OTF2_IdMap* map = OTF2_IdMap_CreateFromUint32Array(comms.size(), comms.data(), false);
    OTF2_DefWriter_WriteMappingTable(mappings, OTF2_MAPPING_COMM, map);
    OTF2_IdMap_Free(map);
    OTF2_Archive_CloseDefWriter(archive_, mappings);
  }

  void define_regions() {
    for (const auto& [name, region] : regions_) {
      OTF2_GlobalDefWriter_WriteString(out_, region, name.c_str());
      OTF2_GlobalDefWriter_WriteRegion(
          out_, region, region, region, region, OTF2_REGION_ROLE_FUNCTION,
          name.starts_with("MPI_") ? OTF2_PARADIGM_MPI : OTF2_PARADIGM_COMPILER,
          OTF2_REGION_FLAG_NONE, 0, 0, 0);
    }
  }

  /// Rank 0 has a second thread.
  void define_locations() {
    for (int rank = 0; rank < std::ssize(records_); ++rank) {
      OTF2_GlobalDefWriter_WriteLocation(out_, location_of(rank), 0, OTF2_LOCATION_TYPE_CPU_THREAD,
                                         records_[rank], rank);
    }
    OTF2_GlobalDefWriter_WriteLocation(out_, 1ULL << 32, 0, OTF2_LOCATION_TYPE_CPU_THREAD, 2, 0);
  }

  void define_comms() {
    std::vector<std::uint64_t> ranks(records_.size());
    std::vector<std::uint64_t> locations(records_.size());
    std::iota(ranks.begin(), ranks.end(), 0);
    std::ranges::transform(ranks, locations.begin(),
                           [](auto rank) { return location_of(static_cast<int>(rank)); });
    const auto comm = [&](OTF2_CommRef number, OTF2_GroupRef members) {
      OTF2_GlobalDefWriter_WriteComm(out_, number, 0, members, OTF2_UNDEFINED_COMM,
                                     OTF2_COMM_FLAG_NONE);
    };
    group(locations, OTF2_GROUP_TYPE_COMM_LOCATIONS);
    comm(0, group({7}, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_OPENMP));
    comm(1, group(ranks));
    comm(2, group({}, OTF2_GROUP_TYPE_COMM_SELF));
    comm(3, group({ranks.rbegin(), ranks.rend()}));
    const OTF2_GroupRef first = group({0});
    OTF2_GlobalDefWriter_WriteInterComm(out_, 4, 0, first, group({ranks.begin() + 1, ranks.end()}),
                                        1, OTF2_COMM_FLAG_NONE);
  }

  OTF2_GroupRef group(const std::vector<std::uint64_t>& members,
                      OTF2_GroupType type = OTF2_GROUP_TYPE_COMM_GROUP,
                      OTF2_Paradigm paradigm = OTF2_PARADIGM_MPI) {
    OTF2_GlobalDefWriter_WriteGroup(out_, groups_, 0, type, paradigm, OTF2_GROUP_FLAG_NONE,
                                    static_cast<std::uint32_t>(members.size()), members.data());
    return groups_++;
  }

  TemporaryDirectory directory_;
  OTF2_Archive* archive_;
  OTF2_GlobalDefWriter* out_ = nullptr;
  ScorepRank::Regions regions_;
  std::vector<std::uint64_t> records_;
  OTF2_GroupRef groups_ = 0;
};

}  // namespace shmsim::test
