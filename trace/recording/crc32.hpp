// The CRC-32 of zlib and IEEE 802.3. Boost's takes a byte at a time, which made it a tenth of a
// replay.
#pragma once

#include <cstdint>
#include <string_view>

namespace shmsim::recording {

/// `before` is the checksum of the data that precede these.
std::uint32_t crc32(std::string_view data, std::uint32_t before = 0);

}  // namespace shmsim::recording
