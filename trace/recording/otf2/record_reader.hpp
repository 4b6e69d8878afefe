// Passes the OTF2 records of one rank to callbacks, a call at a time.
#pragma once

#include "shmsim/trace/recording/otf2/archive.hpp"

namespace shmsim::recording {

/// All members throw InputError, with the file's name, if the file is truncated or damaged.
class RecordReader {
 public:
  /// `subscribe` sets the callbacks, which get `state`.
  RecordReader(const std::filesystem::path& directory, const Definitions::Rank& rank,
               void (*subscribe)(OTF2_EvtReaderCallbacks*), void* state);

  /// Reads until a callback interrupts. Returns false if the records end first.
  bool read();
  [[noreturn]] void refuse() const;

 private:
  void read_mappings(OTF2_LocationRef location);

  std::filesystem::path file_;
  std::uint64_t left_;
  ArchiveReader archive_;
  OTF2_EvtReader* in_ = nullptr;
};

/// A callback that passes an action to `Builder::add`. `make` builds it from the record's fields.
template <class Builder, auto make>
constexpr auto adding_to = [](OTF2_LocationRef, OTF2_TimeStamp, std::uint64_t, void* self,
                              OTF2_AttributeList* attributes, auto... fields) {
  Builder::add(self, attributes, make(fields...));
  return OTF2_CALLBACK_SUCCESS;
};

template <Action::Kind kind>
constexpr auto of_message = [](std::uint32_t peer, OTF2_CommRef comm, std::uint32_t tag,
                               std::uint64_t bytes, std::uint64_t request = 0) {
  return Action{
      .kind = kind, .comm = comm, .peer = peer, .tag = tag, .bytes = bytes, .request = request};
};

template <Action::Kind kind>
constexpr auto of_request =
    [](std::uint64_t request) { return Action{.kind = kind, .request = request}; };

/// Subscribes to the records that mean the same in a recording and in a trace from Score-P.
template <class Builder>
void subscribe_to_messages(OTF2_EvtReaderCallbacks* to) {
  using enum Action::Kind;
  OTF2_EvtReaderCallbacks_SetMpiSendCallback(to, adding_to<Builder, of_message<send>>);
  OTF2_EvtReaderCallbacks_SetMpiRecvCallback(to, adding_to<Builder, of_message<receive>>);
  OTF2_EvtReaderCallbacks_SetMpiIsendCallback(to, adding_to<Builder, of_message<start_send>>);
  OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(to, adding_to<Builder, of_message<end_receive>>);
  OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(to,
                                                     adding_to<Builder, of_request<start_receive>>);
  OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(to, adding_to<Builder, of_request<end_send>>);
  OTF2_EvtReaderCallbacks_SetMpiRequestCancelledCallback(to,
                                                         adding_to<Builder, of_request<cancel>>);
  OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback(
      to, adding_to<Builder, of_request<start_collective>>);
}

}  // namespace shmsim::recording
