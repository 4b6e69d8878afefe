#include "shmsim/trace/recording/otf2/record_reader.hpp"

#include "shmsim/base/errors.hpp"

namespace shmsim::recording {

RecordReader::RecordReader(const std::filesystem::path& directory, const Definitions::Rank& rank,
                           void (*subscribe)(OTF2_EvtReaderCallbacks*), void* state)
    : file_(events_file(directory, rank.number)),
      left_(rank.records),
      archive_(open_archive(directory)) {
  check_ending(file_);
  if (const std::uint64_t bytes = file_size(file_); bytes < rank.file_bytes) {
    throw InputError("{} is truncated: it has {} of its {} bytes", file_.string(), bytes,
                     rank.file_bytes);
  }
  OTF2_Reader* archive = archive_.get();
  check(OTF2_Reader_SelectLocation(archive, rank.number));
  check(OTF2_Reader_OpenDefFiles(archive));
  check(OTF2_Reader_OpenEvtFiles(archive));
  in_ = OTF2_Reader_GetEvtReader(archive, rank.number);
  if (in_ == nullptr) throw InputError("cannot open {}", file_.string());
  read_mappings(rank.number);

  const Owned<OTF2_EvtReaderCallbacks, OTF2_EvtReaderCallbacks_Delete> callbacks(
      OTF2_EvtReaderCallbacks_New());
  subscribe(callbacks.get());
  check(OTF2_Reader_RegisterEvtCallbacks(archive, in_, callbacks.get(), state));
}

bool RecordReader::read() {
  if (left_ == 0) return false;
  std::uint64_t count = 0;
  const OTF2_ErrorCode result = OTF2_EvtReader_ReadEvents(in_, left_, &count);
  left_ -= count;
  if (result == OTF2_ERROR_INTERRUPTED_BY_CALLBACK) return true;
  if (result != OTF2_SUCCESS || left_ > 0) refuse();
  return false;
}

void RecordReader::refuse() const {
  throw InputError("{} is damaged", file_.string());
}

// OTF2 then maps the rank's own numbers to those of the archive, and corrects its clock.
void RecordReader::read_mappings(OTF2_LocationRef location) {
  const auto file = std::filesystem::path(file_).replace_extension("def");
  check_ending(file);
  OTF2_DefReader* in = OTF2_Reader_GetDefReader(archive_.get(), location);
  std::uint64_t count = 0;
  if (in == nullptr ||
      OTF2_Reader_ReadAllLocalDefinitions(archive_.get(), in, &count) != OTF2_SUCCESS) {
    throw InputError("{} is damaged", file.string());
  }
  check(OTF2_Reader_CloseDefReader(archive_.get(), in));
}

}  // namespace shmsim::recording
