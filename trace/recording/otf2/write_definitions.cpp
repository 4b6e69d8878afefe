#include <fmt/core.h>

#include "shmsim/trace/recording/otf2/archive.hpp"

namespace shmsim::recording {
namespace {

static_assert(none == OTF2_UNDEFINED_COMM && root_is_self == OTF2_COLLECTIVE_ROOT_SELF &&
              root_in_own_group == OTF2_COLLECTIVE_ROOT_THIS_GROUP);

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
      check(OTF2_GlobalDefWriter_WriteAttribute(out_, index, string(attribute::names[index]), empty,
                                                index == attribute::comm || index == attribute::made
                                                    ? OTF2_TYPE_COMM
                                                    : OTF2_TYPE_UINT64));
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

  /// Group 0 lists the locations. Each communicator follows its group, or its two groups.
  void comms(const Definitions& definitions) {
    group(string("ranks"), definitions.comms[world], OTF2_GROUP_TYPE_COMM_LOCATIONS);
    for (std::uint32_t index = 0; index < definitions.comms.size(); ++index) {
      const OTF2_StringRef name =
          string(index == world ? "MPI_COMM_WORLD" : fmt::format("communicator {}", index));
      const auto groups = definitions.groups(index, definitions.comms[index].front());
      const OTF2_GroupRef first = group(name, groups.local);
      const OTF2_CommRef parent = definitions.parents[index];
      check(groups.is_inter() ? OTF2_GlobalDefWriter_WriteInterComm(out_, index, name, first,
                                                                    group(name, groups.remote),
                                                                    parent, OTF2_COMM_FLAG_NONE)
                              : OTF2_GlobalDefWriter_WriteComm(out_, index, name, first, parent,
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

  OTF2_GroupRef group(OTF2_StringRef name, std::span<const std::uint64_t> members,
                      OTF2_GroupType type = OTF2_GROUP_TYPE_COMM_GROUP) {
    check(OTF2_GlobalDefWriter_WriteGroup(
        out_, groups_, name, type, OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE,
        static_cast<std::uint32_t>(members.size()), members.data()));
    return groups_++;
  }

  OTF2_GlobalDefWriter* out_;
  OTF2_StringRef strings_ = 0;
  OTF2_GroupRef groups_ = 0;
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
  writer.comms(definitions);
  writer.windows(definitions.windows);
}

}  // namespace shmsim::recording
