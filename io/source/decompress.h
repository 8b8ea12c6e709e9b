#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "io/source/byte_stream.h"
#include "io/source/text_source.h"

namespace tilemf {

// Whether the stream starts as gzip, Zstandard, xz or bzip2 data does.
bool is_compressed(ByteStream& stream);

// The contents of such a stream. Reading throws on a wrong checksum, a cut or trailing junk.
std::unique_ptr<ByteStream> decompress(std::unique_ptr<ByteStream> stream);

// The same for gzip data that was made of a zip's member. Messages speak of a zip.
std::unique_ptr<ByteStream> inflate_zip_member(std::unique_ptr<ByteStream> as_gzip);

bool is_zip(ByteStream& stream);

// The wanted file of a zip archive. Reading throws on a wrong checksum.
std::unique_ptr<ByteStream> open_zip_member(std::unique_ptr<FileStream> zip, const Wanted& wanted);

// Where a member's compressed bytes lie in a zip archive, and what they must inflate to.
struct DeflatedMember {
  uint64_t offset = 0;
  uint64_t stored_bytes = 0;
  uint64_t bytes = 0;
  uint32_t crc = 0;
};

// The size of a zip archive up to the comment at its end.
uint64_t zip_size_without_comment(int descriptor);

// Looks a member up in the archive's central directory, which libarchive does not show. Gives
// nothing unless the member is there under just these bytes, deflated and not encrypted.
std::optional<DeflatedMember> find_deflated_member(int descriptor, std::string_view path);

}  // namespace tilemf
