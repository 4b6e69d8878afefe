#include "shmsim/trace/recording/otf2/archive.hpp"

#include <fstream>
#include <utility>

#include "shmsim/base/errors.hpp"

namespace shmsim::recording {
namespace {

/// Stops OTF2 from printing errors. It still returns their codes, which shmsim reports itself.
void silence_otf2() {
  // Only once, since threads read the ranks of a recording.
  [[maybe_unused]] static const OTF2_ErrorCallback before =
      OTF2_Error_RegisterCallback([](void*, const char*, std::uint64_t, const char*,
                                     OTF2_ErrorCode code, const char*, va_list) { return code; },
                                  nullptr);
}

constexpr OTF2_FlushCallbacks always_flush{[](auto...) -> OTF2_FlushType { return OTF2_FLUSH; },
                                           nullptr};

/// Grants each buffer one chunk, since OTF2 flushes a buffer when it is refused more memory. By
/// default it would take 128 MiB.
constexpr OTF2_MemoryCallbacks one_chunk_at_a_time{
    [](void*, OTF2_FileType, OTF2_LocationRef, void** chunk, std::uint64_t bytes) {
      return *chunk != nullptr ? nullptr : *chunk = ::operator new(bytes, std::nothrow);
    },
    [](void*, OTF2_FileType, OTF2_LocationRef, void** chunk, bool) {
      ::operator delete(std::exchange(*chunk, nullptr));
    }};

}  // namespace

void require_otf2() {}

void check(OTF2_ErrorCode code) {
  if (code != OTF2_SUCCESS) throw RunError("OTF2: {}", OTF2_Error_GetDescription(code));
}

Archive create_archive(const std::filesystem::path& directory) {
  silence_otf2();
  Archive archive(OTF2_Archive_Open(directory.c_str(), archive_name, OTF2_FILEMODE_WRITE,
                                    OTF2_CHUNK_SIZE_MIN, OTF2_CHUNK_SIZE_DEFINITIONS_DEFAULT,
                                    OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE));
  if (!archive) throw RunError("cannot write to {}", directory.string());
  check(OTF2_Archive_SetFlushCallbacks(archive.get(), &always_flush, nullptr));
  check(OTF2_Archive_SetMemoryCallbacks(archive.get(), &one_chunk_at_a_time, nullptr));
  check(OTF2_Archive_SetSerialCollectiveCallbacks(archive.get()));
  check(OTF2_Archive_SetCreator(archive.get(), "shmsim"));
  return archive;
}

ArchiveReader open_archive(const std::filesystem::path& directory) {
  silence_otf2();
  const std::filesystem::path anchor = (directory / archive_name).concat(".otf2");
  if (!exists(anchor)) {
    throw InputError(
        "{} is not a recording: it has no {}. `shmsim record` makes one, and so "
        "does Score-P with SCOREP_ENABLE_TRACING=true",
        directory.string(), anchor.filename().string());
  }
  ArchiveReader reader(OTF2_Reader_Open(anchor.c_str()));
  if (!reader) throw InputError("{} is truncated or damaged", anchor.string());
  check(OTF2_Reader_SetSerialCollectiveCallbacks(reader.get()));
  return reader;
}

bool read_global_definitions(OTF2_Reader* reader, void (*subscribe)(OTF2_GlobalDefReaderCallbacks*),
                             void* state) {
  const Owned<OTF2_GlobalDefReaderCallbacks, OTF2_GlobalDefReaderCallbacks_Delete> callbacks(
      OTF2_GlobalDefReaderCallbacks_New());
  subscribe(callbacks.get());
  OTF2_GlobalDefReader* in = OTF2_Reader_GetGlobalDefReader(reader);
  std::uint64_t expected = 0;
  std::uint64_t read = 0;
  check(OTF2_Reader_GetNumberOfGlobalDefinitions(reader, &expected));
  return in != nullptr &&
         OTF2_Reader_RegisterGlobalDefCallbacks(reader, in, callbacks.get(), state) ==
             OTF2_SUCCESS &&
         OTF2_Reader_ReadGlobalDefinitions(reader, in, expected, &read) == OTF2_SUCCESS &&
         read == expected;
}

void check_ending(const std::filesystem::path& file) {
  constexpr std::array<char, 2> end_of_file{2, 1};
  if (!exists(file)) throw InputError("{} is missing", file.string());
  std::ifstream in(file, std::ios::binary);
  std::array<char, 2> last{};
  in.seekg(-std::ssize(last), std::ios::end).read(last.data(), last.size());
  if (last != end_of_file) throw InputError("{} is truncated", file.string());
}

}  // namespace shmsim::recording
