#include "shmsim/native/system.hpp"

#include <cerrno>
#include <cstring>

#include <unistd.h>

#include "shmsim/base/errors.hpp"

namespace shmsim::native {

void fail(std::string_view what) {
  throw RunError("cannot {}: {}", what, std::strerror(errno));
}

Descriptor::Descriptor(int opened, std::string_view what) : number_(opened) {
  if (opened < 0) fail(what);
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

}  // namespace shmsim::native
