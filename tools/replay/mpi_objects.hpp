// One rank's buffers, communicators and windows in a replay. They are looked up by their addresses
// and numbers in the recording.
#pragma once

#include <map>

#include "shmsim/algorithms/comm.hpp"
#include "shmsim/algorithms/p2p/endpoint.hpp"
#include "shmsim/algorithms/rma/window.hpp"
#include "shmsim/tools/replay/recording.hpp"

namespace shmsim {

/// The recorded address space, as timing-only memory. Where the application reused a buffer, the
/// replay reuses it too, and finds it in the same cache state.
class ReplayBuffers {
 public:
  static constexpr std::size_t max_bytes = 256 * gib;

  explicit ReplayBuffers(Endpoint& endpoint) : endpoint_(endpoint) {}

  Bytes at(std::uint64_t address, std::size_t bytes) {
    // Each block is twice `max_bytes` long, so that a buffer that starts near its end still fits.
    const auto block =
        blocks_.try_emplace(address / max_bytes, endpoint_, 2 * max_bytes, Content::timing_only);
    return block.first->second.subspan(address % max_bytes, bytes);
  }

 private:
  Endpoint& endpoint_;
  std::map<std::uint64_t, PrivateBlock> blocks_;
};

class ReplayComms {
 public:
  /// Collective over the job.
  ReplayComms(Comm& world, const Recording& recorded);

  /// Throws RunError if this rank has no such communicator.
  Comm& operator[](std::uint32_t number) {
    return number == recording::world ? world_ : find(number);
  }

  /// An intercommunicator is a communicator of both groups. This returns the rank's own group, and
  /// null for any other communicator.
  Comm* local_group(std::uint32_t number) const {
    const auto found = local_groups_.find(number);
    return found != local_groups_.end() ? found->second.get() : nullptr;
  }

  void make(const Action& action);
  void free(std::uint32_t number) {
    local_groups_.erase(number);
    made_.erase(number);
  }

 private:
  Comm& find(std::uint32_t number);
  void adopt(std::uint32_t number, std::unique_ptr<Comm> comm);
  /// The members of communicator `number`, as ranks of `parent`. Empty if this rank is not a
  /// member.
  std::vector<int> members_in(const Comm& parent, std::uint32_t number) const;
  void create(Comm& parent, std::uint32_t number);

  Comm& world_;
  const recording::Definitions& definitions_;
  std::map<std::uint32_t, std::unique_ptr<Comm>> made_;
  std::map<std::uint32_t, std::unique_ptr<Comm>> local_groups_;
};

class ReplayWindows {
 public:
  ReplayWindows(const Recording& recorded, ReplayBuffers& buffers)
      : recorded_(recorded), buffers_(buffers) {}

  void make(const Action& action, Comm& comm);
  void free(const Action& action);
  void access(const Action& action);
  void synchronise(const Action& action, const Event& event);

 private:
  rma::Window& window(const Action& action) const;

  const Recording& recorded_;
  ReplayBuffers& buffers_;
  std::map<std::uint32_t, std::unique_ptr<rma::Window>> open_;
};

}  // namespace shmsim
