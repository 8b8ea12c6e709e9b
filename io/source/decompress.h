#pragma once

#include <memory>

#include "io/source/byte_stream.h"

namespace tilemf {

// Whether the stream starts as gzip, Zstandard, xz or bzip2 data does.
bool is_compressed(ByteStream& stream);

// The contents of such a stream. Reading throws on a wrong checksum, a cut or trailing junk.
std::unique_ptr<ByteStream> decompress(std::unique_ptr<ByteStream> stream);

// The same for gzip data that was made of a zip's member. Messages speak of a zip.
std::unique_ptr<ByteStream> inflate_zip_member(std::unique_ptr<ByteStream> as_gzip);

}  // namespace tilemf
