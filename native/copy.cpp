#include "shmsim/native/copy.hpp"

#include <algorithm>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

namespace shmsim::native {
namespace {

#if defined(__x86_64__)

void stream_lines(std::byte* to, ConstBytes from) {
  for (std::size_t at = 0; at < from.size(); at += sizeof(__m128i)) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + at),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(from.data() + at)));
  }
  // Streaming stores are the only stores that x86 lets a later release store overtake.
  _mm_sfence();
}

#elif defined(__aarch64__)

void stream_lines(std::byte* to, ConstBytes from) {
  for (std::size_t at = 0; at < from.size(); at += 32) {
    asm volatile("ldp q0, q1, [%1]\n\tstnp q0, q1, [%0]"
                 :
                 : "r"(to + at), "r"(from.data() + at)
                 : "v0", "v1", "memory");
  }
}

#else
#error "Streaming stores are written for x86-64 and AArch64"
#endif

}  // namespace

// Inlined, this would make `copy_plain` too large to be inlined itself.
[[gnu::noinline]] void copy_in_pieces(std::byte* to, ConstBytes from) {
  for (std::size_t at = 0; at < from.size(); at += longest_plain_memcpy) {
    std::memcpy(to + at, &from[at], std::min(longest_plain_memcpy, from.size() - at));
  }
}

void copy_streaming(std::byte* to, ConstBytes from) {
  const auto address = reinterpret_cast<std::uintptr_t>(to);
  const std::size_t head = std::min(round_up(address, line_bytes) - address, from.size());
  const std::size_t body = (from.size() - head) / line_bytes * line_bytes;
  copy_plain(to, from.first(head));
  if (body > 0) stream_lines(to + head, from.subspan(head, body));
  copy_plain(to + head + body, from.subspan(head + body));
}

}  // namespace shmsim::native
