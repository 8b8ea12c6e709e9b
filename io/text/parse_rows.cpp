#include "io/text/parse_rows.h"

#include <algorithm>
#include <atomic>

#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>

#include "core/cancellation.h"
#include "core/limits.h"

namespace tilemf {
namespace {

// One thread reads for all, and cannot feed more than this.
constexpr int kMaxChunksInFlight = 64;

}  // namespace

Tally parse_rows(ByteStream& text, const Layout& layout, const TextOptions& options,
                 const RowSink& sink, bool in_order, uint64_t& batches) {
  text.skip(layout.preamble_bytes);
  // A row of a list can take a third of the text that a rating does, and a chunk holds all its
  // rows.
  ChunkReader reader(text, layout,
                     layout.lists ? options.chunk_bytes / 3 + 1 : options.chunk_bytes);
  std::vector<Chunk> ring(
      std::min(2 * tbb::this_task_arena::max_concurrency(), kMaxChunksInFlight));
  Tally total;
  total.lines = layout.preamble_lines;
  std::atomic<bool> failed = false;
  const auto deliver = [&](const Chunk& chunk) {
    sink({batches + chunk.sequence(), chunk.rows(), layout.has(kTime), layout.has(kRating)});
  };

  const auto read = [&](tbb::flow_control& flow) {
    // Chunks leave the pipeline in order, so the oldest is free.
    Chunk* const chunk = &ring[reader.chunks_read() % ring.size()];
    if (failed || !reader.read(*chunk)) flow.stop();
    return chunk;
  };
  const auto parse = [&](Chunk* chunk) {
    throw_if_cancelled();
    chunk->parse(layout, options.skip_bad_lines);
    if (!in_order) deliver(*chunk);
    return chunk;
  };
  const auto add_up = [&](const Chunk* chunk) {
    if (failed) return;
    if (in_order) deliver(*chunk);
    total.append(chunk->tally());
    if (total.rows > kMaxRatings) {
      throw DataError("{}: it has more than the limit of {} rows; use a part of it", text.name(),
                      kMaxRatings);
    }
    failed = total.fault.has_value();
  };
  using Mode = tbb::filter_mode;
  tbb::parallel_pipeline(ring.size(),
                         tbb::make_filter<void, Chunk*>(Mode::serial_in_order, read) &
                             tbb::make_filter<Chunk*, Chunk*>(Mode::parallel, parse) &
                             tbb::make_filter<Chunk*, void>(Mode::serial_in_order, add_up));
  batches += reader.chunks_read();
  return total;
}

}  // namespace tilemf
