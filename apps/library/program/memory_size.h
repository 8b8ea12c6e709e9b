#pragma once

#include <cstdint>
#include <string>

namespace tilemf {

// Reads "512M", "1.5g", "2GB", "2GiB" or a number of bytes. Units are powers of 1024. Throws
// UsageError.
uint64_t parse_memory_size(const std::string& text);

}  // namespace tilemf
