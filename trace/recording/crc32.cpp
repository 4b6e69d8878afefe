// Kounavis and Berry's slicing: the bytes of a slice are looked up independently.
#include "shmsim/trace/recording/crc32.hpp"

#include <array>

namespace shmsim::recording {
namespace {

constexpr std::size_t slice_bytes = 16;

/// Table n holds the remainder of each byte that n zero bytes follow.
constexpr auto remainders = [] {
  constexpr std::uint32_t polynomial = 0xedb88320;
  std::array<std::array<std::uint32_t, 256>, slice_bytes> tables{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t remainder = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) remainder = (remainder >> 1) ^ (remainder % 2 * polynomial);
      table[byte] = remainder;
    }
  }
  return tables;
}();

}  // namespace

std::uint32_t crc32(std::string_view data, std::uint32_t before) {
  std::uint32_t crc = ~before;
  for (; data.size() >= slice_bytes; data.remove_prefix(slice_bytes)) {
    std::uint32_t next = 0;
    for (std::size_t at = 0; at < slice_bytes; ++at, crc >>= 8) {
      next ^= remainders[slice_bytes - 1 - at][static_cast<std::uint8_t>(data[at] ^ crc)];
    }
    crc = next;
  }
  for (const char byte : data)
    crc = (crc >> 8) ^ remainders[0][static_cast<std::uint8_t>(byte ^ crc)];
  return ~crc;
}

}  // namespace shmsim::recording
