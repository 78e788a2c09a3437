// The little-endian integers of zip and npy headers, and the checksum of zip.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "unnorm/npy/file_error.hpp"

namespace unnorm::detail {

static_assert(std::endian::native == std::endian::little,
              "unnorm: files need a little-endian machine");

/// Takes bytes from the front of some, and never reads past their end.
struct ByteReader {
  const FileCheck& check;
  std::string_view rest;
  FileProblem if_short = FileProblem::altered;

  std::string_view take(std::uint64_t count) {
    if (count > rest.size()) check.fail(if_short, "a part of it reaches past the end");
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(count);
    return taken;
  }

  /// An unsigned integer of up to 8 bytes.
  std::uint64_t integer(int bytes) {
    std::uint64_t value = 0;
    std::memcpy(&value, take(bytes).data(), bytes);
    return value;
  }
};

inline void append_integer(std::string& out, std::uint64_t value, int bytes) {
  out.append(reinterpret_cast<const char*>(&value), bytes);
}

/// The CRC-32 of these bytes, after others whose CRC is `crc`. It takes 16 bytes at a time, by a
/// table for each place (Kounavis and Berry, 2005).
inline std::uint32_t crc32(std::string_view bytes, std::uint32_t crc = 0) {
  constexpr std::size_t kStep = 16;
  static const auto kTables = [] {
    std::array<std::array<std::uint32_t, 256>, kStep> tables{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t remainder = byte;
      for (auto& table : tables) {
        for (int bit = 0; bit < 8; ++bit)
          remainder = (remainder >> 1) ^ (remainder % 2 * 0xEDB88320);
        table[byte] = remainder;
      }
    }
    return tables;
  }();
  crc = ~crc;
  for (; bytes.size() >= kStep; bytes.remove_prefix(kStep)) {
    std::uint32_t next = 0;
#pragma GCC unroll 16
    for (std::size_t k = kStep; k-- > 0;) {
      const auto byte = static_cast<std::uint8_t>(bytes[k]);
      next ^= kTables[kStep - 1 - k][k < 4 ? (byte ^ (crc >> 8 * k)) % 256 : byte];
    }
    crc = next;
  }
  for (const char byte : bytes)
    crc = kTables[0][(crc ^ static_cast<std::uint8_t>(byte)) % 256] ^ (crc >> 8);
  return ~crc;
}

}  // namespace unnorm::detail
