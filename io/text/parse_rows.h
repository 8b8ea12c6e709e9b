#pragma once

#include "io/text/chunk.h"
#include "tilemf/data.h"

namespace tilemf {

// Reads chunks in turn, parses them in parallel, and adds up their tallies in order, so the first
// fault and its line number are the same on any number of threads. Batches are numbered from
// `batches`, which it advances.
Tally parse_rows(ByteStream& text, const Layout& layout, const TextOptions& options,
                 const RowSink& sink, bool in_order, uint64_t& batches);

}  // namespace tilemf
