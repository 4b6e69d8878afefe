// How a recording is laid out in OTF2. docs/applications.md describes it for other tools.
#pragma once

#include <array>
#include <filesystem>
#include <memory>

#include <otf2/otf2.h>

#include "shmsim/trace/recording/definitions.hpp"
#include "shmsim/trace/recording/files.hpp"

namespace shmsim::recording {

inline constexpr const char* version_property = "SHMSIM::VERSION";
inline constexpr const char* library_property = "SHMSIM::LIBRARY";
inline constexpr const char* mpi_property = "SHMSIM::MPI";
/// Version 2 adds checksums, threads, the MPI's name, the communicators' parents,
/// intercommunicators and the layouts of datatypes.
inline constexpr int format_version = 2;

/// OTF2 attributes, for values that OTF2's records have no field for. An absent attribute means 0.
namespace attribute {
enum : std::uint8_t {
  address,
  out_address,
  operation,
  element_bytes,
  flags,
  bytes,
  out_bytes,
  peer,  ///< Stored plus one, so that 0 means `none`.
  tag,
  compute,
  busy,
  unrecorded,
  comm,  ///< This and the next are communicators, which OTF2 renumbers.
  made,
  block_bytes,
  gap_bytes,
  out_block_bytes,
  out_gap_bytes,
  thread_time,
  missed_bytes,
};
inline constexpr std::array names{
    "address",   "out_address",     "operation",     "element_bytes", "flags",
    "bytes",     "out_bytes",       "peer",          "tag",           "compute_ns",
    "busy_ns",   "unrecorded",      "comm",          "made",          "block_bytes",
    "gap_bytes", "out_block_bytes", "out_gap_bytes", "thread_ns",     "missed_bytes"};
}  // namespace attribute

/// The names of the OTF2 parameters that hold the items of `Event::lists`.
inline constexpr std::array list_names{"in_block", "out_block", "group_member", "sample"};

struct RankProperty {
  const char* name;
  std::uint64_t Definitions::Rank::* value;
};
inline constexpr std::array rank_properties{
    RankProperty{"file_bytes", &Definitions::Rank::file_bytes},
    RankProperty{"foreign_calls", &Definitions::Rank::foreign_calls},
    RankProperty{"threads", &Definitions::Rank::threads},
    RankProperty{"cache_bytes", &Definitions::Rank::cache_bytes}};

template <auto close>
struct Closer {
  void operator()(auto* handle) const { close(handle); }
};
template <class Handle, auto close>
using Owned = std::unique_ptr<Handle, Closer<close>>;

using Archive = Owned<OTF2_Archive, OTF2_Archive_Close>;
using ArchiveReader = Owned<OTF2_Reader, OTF2_Reader_Close>;

/// Throws RunError.
void check(OTF2_ErrorCode code);

/// Throws RunError.
Archive create_archive(const std::filesystem::path& directory);
void write_definitions(OTF2_Archive* archive, const Definitions& definitions);

/// Throws InputError.
ArchiveReader open_archive(const std::filesystem::path& directory);
/// Passes the global definitions to the callbacks that `subscribe` sets. Returns whether all were
/// there, and were accepted.
bool read_global_definitions(OTF2_Reader* reader, void (*subscribe)(OTF2_GlobalDefReaderCallbacks*),
                             void* state);
/// OTF2 would read on past the end of a short file. Throws InputError.
void check_ending(const std::filesystem::path& file);

}  // namespace shmsim::recording
