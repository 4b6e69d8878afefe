#include <fmt/core.h>

#include "shmsim/trace/recording/otf2/archive.hpp"

namespace shmsim::recording {
namespace {

static_assert(none == OTF2_UNDEFINED_COMM);

class DefinitionWriter {
 public:
  explicit DefinitionWriter(OTF2_Archive* archive)
      : out_(OTF2_Archive_GetGlobalDefWriter(archive)) {}

  void clock(Nanoseconds begin, Nanoseconds end) {
    check(OTF2_GlobalDefWriter_WriteClockProperties(
        out_, std::nano::den, begin.count(), (end - begin).count(), OTF2_UNDEFINED_TIMESTAMP));
  }

  void names(const std::vector<std::string>& functions) {
    const OTF2_StringRef empty = string("");
    for (std::uint32_t index = 0; index < functions.size(); ++index) {
      const OTF2_StringRef name = string(functions[index]);
      check(OTF2_GlobalDefWriter_WriteRegion(out_, index, name, name, empty,
                                             OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_MPI,
                                             OTF2_REGION_FLAG_NONE, empty, 0, 0));
    }
    for (std::uint32_t index = 0; index < attribute::names.size(); ++index) {
      check(OTF2_GlobalDefWriter_WriteAttribute(
          out_, index, string(attribute::names[index]), empty,
          index < attribute::comm ? OTF2_TYPE_UINT64 : OTF2_TYPE_COMM));
    }
    for (std::uint32_t index = 0; index < list_names.size(); ++index) {
      check(OTF2_GlobalDefWriter_WriteParameter(out_, index, string(list_names[index]),
                                                OTF2_PARAMETER_TYPE_UINT64));
    }
  }

  void ranks(const std::vector<Definitions::Rank>& ranks) {
    const OTF2_StringRef job = string("job");
    check(OTF2_GlobalDefWriter_WriteSystemTreeNode(out_, 0, job, job,
                                                   OTF2_UNDEFINED_SYSTEM_TREE_NODE));
    for (std::uint32_t index = 0; const Definitions::Rank& rank : ranks) {
      const OTF2_StringRef name = string(fmt::format("rank {}", rank.number));
      check(OTF2_GlobalDefWriter_WriteLocationGroup(
          out_, index, name, OTF2_LOCATION_GROUP_TYPE_PROCESS, 0, OTF2_UNDEFINED_LOCATION_GROUP));
      check(OTF2_GlobalDefWriter_WriteLocation(
          out_, rank.number, name, OTF2_LOCATION_TYPE_CPU_THREAD, rank.records, index++));
      for (const auto& [property, value] : rank_properties) {
        check(OTF2_GlobalDefWriter_WriteLocationProperty(
            out_, rank.number, string(property), OTF2_TYPE_UINT64, {.uint64 = rank.*value}));
      }
    }
  }

  /// Group 0 lists the locations, and group n + 1 holds the members of communicator n.
  void comms(const std::vector<Definitions::Members>& comms,
             const std::vector<std::uint32_t>& parents) {
    group(0, string("ranks"), OTF2_GROUP_TYPE_COMM_LOCATIONS, comms[world]);
    for (std::uint32_t index = 0; index < comms.size(); ++index) {
      const OTF2_StringRef name =
          string(index == world ? "MPI_COMM_WORLD" : fmt::format("communicator {}", index));
      group(index + 1, name, OTF2_GROUP_TYPE_COMM_GROUP, comms[index]);
      check(OTF2_GlobalDefWriter_WriteComm(out_, index, name, index + 1, parents[index],
                                           OTF2_COMM_FLAG_NONE));
    }
  }

  void windows(const std::vector<std::uint32_t>& windows) {
    for (std::uint32_t index = 0; index < windows.size(); ++index) {
      check(OTF2_GlobalDefWriter_WriteRmaWin(out_, index, string(fmt::format("window {}", index)),
                                             windows[index],
                                             OTF2_RMA_WIN_FLAG_CREATE_DESTROY_EVENTS));
    }
  }

 private:
  OTF2_StringRef string(const std::string& text) {
    check(OTF2_GlobalDefWriter_WriteString(out_, strings_, text.c_str()));
    return strings_++;
  }

  void group(OTF2_GroupRef self, OTF2_StringRef name, OTF2_GroupType type,
             const Definitions::Members& members) {
    check(OTF2_GlobalDefWriter_WriteGroup(
        out_, self, name, type, OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE,
        static_cast<std::uint32_t>(members.size()), members.data()));
  }

  OTF2_GlobalDefWriter* out_;
  OTF2_StringRef strings_ = 0;
};

}  // namespace

void write_definitions(OTF2_Archive* archive, const Definitions& definitions) {
  check(OTF2_Archive_SetProperty(archive, version_property, std::to_string(format_version).c_str(),
                                 true));
  check(OTF2_Archive_SetProperty(archive, mpi_property, definitions.mpi.c_str(), true));
  check(OTF2_Archive_SetProperty(archive, library_property, definitions.library.c_str(), true));
  DefinitionWriter writer(archive);
  writer.clock(definitions.begin, definitions.end);
  writer.names(definitions.functions);
  writer.ranks(definitions.ranks);
  writer.comms(definitions.comms, definitions.parents);
  writer.windows(definitions.windows);
}

}  // namespace shmsim::recording
