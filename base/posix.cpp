#include "shmsim/base/posix.hpp"

#include <array>
#include <cstring>

#include <sys/wait.h>
#include <unistd.h>

#include "shmsim/base/errors.hpp"

namespace shmsim {

void fail(std::string_view what) {
  throw RunError("cannot {}: {}", what, std::strerror(errno));
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

std::pair<Descriptor, Descriptor> socket_pair(std::string_view what) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail(what);
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

int reap(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, __WALL) < 0 && errno == EINTR) {
  }
  return status;
}

bool write_all(int descriptor, std::string_view text) {
  return move_all(std::span(text),
                  [&](auto rest) { return write(descriptor, rest.data(), rest.size()); });
}

}  // namespace shmsim
