#include <charconv>
#include <cstdlib>

#include "shmsim/base/errors.hpp"
#include "shmsim/trace/recording/otf2/archive.hpp"
#include "shmsim/trace/recording/otf2/scorep_trace.hpp"

namespace shmsim::recording {
namespace {

namespace fs = std::filesystem;

/// Returns an empty string if the archive lacks the property.
std::string property(OTF2_Reader* reader, const char* name) {
  char* value = nullptr;
  if (OTF2_Reader_GetProperty(reader, name, &value) != OTF2_SUCCESS) return {};
  return Owned<char, std::free>(value).get();
}

/// Collects definitions from OTF2's callbacks. It relies on those of each kind arriving in the
/// order of their numbers, and after the definitions that they refer to.
struct Collector {
  static Collector& at(void* self) { return *static_cast<Collector*>(self); }

  template <class Item>
  static OTF2_CallbackCode append(std::vector<Item>& items, Item item) {
    items.push_back(std::move(item));
    return OTF2_CALLBACK_SUCCESS;
  }

  static void subscribe(OTF2_GlobalDefReaderCallbacks* to);

  /// Makes an intercommunicator of the last two groups.
  OTF2_CallbackCode join_groups(std::uint32_t parent) {
    auto& comms = found.comms;
    if (comms.size() != found.parents.size() + 2) return OTF2_CALLBACK_ERROR;
    Definitions::Members& first = comms[comms.size() - 2];
    found.intercomms[static_cast<std::uint32_t>(found.parents.size())] = first.size();
    first.insert(first.end(), comms.back().begin(), comms.back().end());
    comms.pop_back();
    return append(found.parents, parent);
  }

  Definitions found;
  std::vector<std::string> strings;
};

void Collector::subscribe(OTF2_GlobalDefReaderCallbacks* to) {
  OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(
      to, [](void* self, auto /*resolution*/, auto begin, auto length, auto...) {
        at(self).found.begin = Nanoseconds(begin);
        at(self).found.end = Nanoseconds(begin + length);
        return OTF2_CALLBACK_SUCCESS;
      });
  OTF2_GlobalDefReaderCallbacks_SetStringCallback(to, [](void* self, auto, const char* text) {
    return append(at(self).strings, std::string(text));
  });
  OTF2_GlobalDefReaderCallbacks_SetRegionCallback(to, [](void* self, auto, auto name, auto...) {
    if (name >= at(self).strings.size()) return OTF2_CALLBACK_ERROR;
    return append(at(self).found.functions, at(self).strings[name]);
  });
  OTF2_GlobalDefReaderCallbacks_SetLocationCallback(
      to, [](void* self, auto rank, auto /*name*/, auto /*type*/, auto records, auto...) {
        return append(at(self).found.ranks, {rank, records});
      });
  OTF2_GlobalDefReaderCallbacks_SetLocationPropertyCallback(
      to, [](void* self, auto /*rank*/, auto name, auto /*type*/, OTF2_AttributeValue value) {
        auto& [definitions, texts] = at(self);
        if (name >= texts.size() || definitions.ranks.empty()) return OTF2_CALLBACK_ERROR;
        for (const RankProperty& known : rank_properties) {
          if (texts[name] == known.name) definitions.ranks.back().*known.value = value.uint64;
        }
        return OTF2_CALLBACK_SUCCESS;
      });
  OTF2_GlobalDefReaderCallbacks_SetGroupCallback(
      to, [](void* self, auto, auto /*name*/, auto type, auto /*paradigm*/, auto /*flags*/,
             auto size, const std::uint64_t* members) {
        if (type != OTF2_GROUP_TYPE_COMM_GROUP) return OTF2_CALLBACK_SUCCESS;
        return append(at(self).found.comms, Definitions::Members(members, members + size));
      });
  OTF2_GlobalDefReaderCallbacks_SetCommCallback(
      to, [](void* self, auto, auto /*name*/, auto /*group*/, auto parent, auto...) {
        return append(at(self).found.parents, parent);
      });
  OTF2_GlobalDefReaderCallbacks_SetInterCommCallback(
      to, [](void* self, auto, auto /*name*/, auto /*first*/, auto /*second*/, auto parent,
             auto...) { return at(self).join_groups(parent); });
  OTF2_GlobalDefReaderCallbacks_SetRmaWinCallback(
      to, [](void* self, auto, auto /*name*/, auto comm, auto...) {
        if (comm >= at(self).found.comms.size()) return OTF2_CALLBACK_ERROR;
        return append(at(self).found.windows, comm);
      });
}

}  // namespace

Definitions read_definitions(const fs::path& directory) {
  const ArchiveReader reader = open_archive(directory);
  const std::string version = property(reader.get(), version_property);
  check_ending(archive_paths(directory)[1]);
  if (version.empty()) return read_scorep_definitions(directory, reader.get());
  int number = 0;
  std::from_chars(version.data(), version.data() + version.size(), number);
  if (number < 1 || number > format_version) {
    throw InputError("{} is a recording of version {}, and this program reads up to version {}",
                     directory.string(), version, format_version);
  }

  Collector collector;
  collector.found.version = number;
  collector.found.mpi = property(reader.get(), mpi_property);
  collector.found.library = property(reader.get(), library_property);
  if (!read_global_definitions(reader.get(), Collector::subscribe, &collector) ||
      collector.found.comms.empty() || collector.found.ranks.empty()) {
    throw InputError("{}.def is truncated or damaged", (directory / archive_name).string());
  }
  return std::move(collector.found);
}

}  // namespace shmsim::recording
