#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tilemf {

// Where a member's compressed bytes lie in a zip archive, and what they must inflate to.
struct DeflatedMember {
  uint64_t offset = 0;
  uint64_t stored_bytes = 0;
  uint64_t bytes = 0;
  uint32_t crc = 0;
};

// Looks a member up in the archive's central directory, which libarchive does not show. Gives
// nothing unless the member is there under just these bytes, deflated and not encrypted.
std::optional<DeflatedMember> find_deflated_member(int descriptor, std::string_view path);

}  // namespace tilemf
