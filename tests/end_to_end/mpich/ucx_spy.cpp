// Intercepts MPICH's calls to UCX, and writes a line for each message to the file $SENT.RANK.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>

#include <dlfcn.h>
#include <sched.h>

namespace {

/// MPICH connects to all ranks, in their order.
std::vector<void*> peers;

}  // namespace

extern "C" {

std::int8_t ucp_ep_create(void* worker, const void* options, void** peer) {
  static const auto real = reinterpret_cast<decltype(&ucp_ep_create)>(dlsym(RTLD_NEXT, __func__));
  const std::int8_t status = real(worker, options, peer);
  peers.push_back(*peer);
  return status;
}

void* ucp_tag_send_nbx(void* peer, const void* data, std::size_t bytes, std::uint64_t tag,
                       const void* options) {
  static const auto real =
      reinterpret_cast<decltype(&ucp_tag_send_nbx)>(dlsym(RTLD_NEXT, __func__));
  static std::ofstream sent(std::string(std::getenv("SENT")) + '.' + std::getenv("PMI_RANK"));
  const auto to = std::ranges::find(peers, peer) - peers.begin();
  // A message of a rank to itself is left out, since shmsim copies instead.
  if (bytes > 0 && std::to_string(to) != std::getenv("PMI_RANK"))
    sent << bytes << '>' << to << '\n';
  return real(peer, data, bytes, tag, options);
}

// MPICH never yields, and there may be more ranks than cores.
unsigned ucp_worker_progress(void* worker) {
  static const auto real =
      reinterpret_cast<decltype(&ucp_worker_progress)>(dlsym(RTLD_NEXT, __func__));
  const unsigned events = real(worker);
  if (events == 0) sched_yield();
  return events;
}
}
