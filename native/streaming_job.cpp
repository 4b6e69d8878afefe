#include "shmsim/native/streaming_job.hpp"

#include <cstring>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/mapping.hpp"
#include "shmsim/base/posix.hpp"
#include "shmsim/base/units.hpp"
#include "shmsim/native/cpus.hpp"
#include "shmsim/native/system.hpp"

namespace shmsim::native {
namespace {

/// Tells `parent` the result of pinning, which is 0 or an `errno`.
int stream_until_killed(const StreamingJob::Stream& stream, const Cpus& cpus, int parent) {
  const int pin_error = cpus.pin(stream.os_index);
  const Mapping buffer = map_zeroed(stream.bytes);
  // Pages that were only read would all be the kernel's one page of zeros.
  std::memset(buffer.get(), 1, stream.bytes);
  if (!send_all(parent, &pin_error)) return 1;
  const volatile std::byte* lines = buffer.get();
  while (true) {
    for (std::size_t at = 0; at < stream.bytes; at += line_bytes) {
      [[maybe_unused]] const std::byte value = lines[at];
    }
  }
}

}  // namespace

StreamingJob::StreamingJob(std::span<const Stream> streams) {
  if (streams.empty()) return;
  std::size_t needed = 0;
  for (const Stream& stream : streams) needed += stream.bytes;
  if (const std::size_t available = available_memory(); needed > available) {
    throw RunError("the streaming job needs {} MiB, and {} MiB are available", needed / mib,
                   available / mib);
  }

  const Cpus& cpus = Cpus::of_host();
  std::vector<Descriptor> sockets;
  for (const Stream& stream : streams) {
    std::pair ends = socket_pair("start the streaming job");
    processes_.emplace_back("the streaming job", [&] {
      return stream_until_killed(stream, cpus, ends.second.number());
    });
    sockets.push_back(std::move(ends.first));
  }
  for (const Descriptor& socket : sockets) {
    int pin_error = 0;
    if (!receive_all(socket.number(), &pin_error)) throw RunError("the streaming job has died");
    if (pin_error != 0)
      throw RunError("cannot pin the streaming job: {}", std::strerror(pin_error));
  }
}

}  // namespace shmsim::native
