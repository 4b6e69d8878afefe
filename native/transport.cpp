#include "shmsim/native/transport.hpp"

#include <algorithm>

#include <sys/mman.h>

#include "shmsim/algorithms/p2p/make_endpoint.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/native/system.hpp"

namespace shmsim::native {

Transport::Transport(const Job& job)
    : rank_(job.rank),
      locations_(job.exchange(job.location)),
      start_(job.exchange(Clock::now()).front()),
      waiter_(std::ranges::max(job.exchange(job.oversubscribed ? 1 : 0)) == 1, job.idle),
      shared_memory_(job, waiter_),
      cma_(job) {}

Bytes Transport::allocate(std::size_t bytes, Content /*content*/) {
  return map(bytes, MAP_PRIVATE | MAP_ANONYMOUS);
}

void Transport::deallocate(Bytes block) {
  unmap(block);
}

std::byte* Transport::map_remote(int /*rank*/, RemoteAddress /*from*/, std::size_t /*bytes*/) {
  throw RunError("this host lacks XPMEM, which only a simulation offers");
}

void Transport::compute(Duration duration) const {
  const Instant end = now() + duration;
  while (now() < end) {
  }
}

std::unique_ptr<Endpoint> make_endpoint(Transport& transport, const Messaging& messaging) {
  transport.force_home(forced_home(messaging.shared_pages));
  return make_endpoint_on(transport, messaging);
}

void add_queue_factories(std::vector<QueueDesign>& designs) {
  add_built_in_endpoint_factories<Transport>(designs);
}

}  // namespace shmsim::native
