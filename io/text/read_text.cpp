#include "io/text/read_text.h"

#include <algorithm>
#include <atomic>

#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>

#include "core/cancellation.h"
#include "core/error.h"
#include "core/limits.h"
#include "io/source/text_source.h"
#include "io/text/chunk.h"
#include "io/text/detect_layout.h"
#include "io/text/head.h"
#include "io/text/remedies.h"

namespace tilemf {
namespace {

Wanted wanted_ratings() {
  return {"ratings", {"ratings.csv", "ratings.dat", "u.data"}, "ratings rating"};
}

// One thread reads for all, and cannot feed more than this.
constexpr int kMaxChunksInFlight = 64;

// Reads chunks in turn, parses them in parallel, and adds up their tallies in order, so the first
// fault and its line number are the same on any number of threads.
Tally parse_rows(ByteStream& text, const Layout& layout, const TextOptions& options,
                 const RowSink& sink, bool in_order) {
  text.skip(layout.preamble_bytes);
  // A row of a list can take a third of the text that a rating does, and a chunk holds all its
  // rows.
  ChunkReader reader(text, layout.dialect,
                     layout.lists ? options.chunk_bytes / 3 + 1 : options.chunk_bytes);
  std::vector<Chunk> ring(
      std::min(2 * tbb::this_task_arena::max_concurrency(), kMaxChunksInFlight));
  Tally total;
  total.lines = layout.preamble_lines;
  std::atomic<bool> failed = false;
  const auto deliver = [&](const Chunk& chunk) {
    sink({chunk.sequence(), chunk.rows(), layout.has(kTime), layout.has(kRating)});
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
  return total;
}

// What is wrong with the line, and with the file if that explains it. `otherwise` is the remedy
// for a stray bad line.
std::string explain(const LineFault& fault, const FirstLines& lines, const Layout& layout,
                    const std::string& otherwise = {}) {
  if (fault.has_remedy) return fault.cause;
  const std::string remedy =
      advise_other_layout(std::string_view(lines.text).substr(layout.preamble_bytes), layout)
          .value_or(otherwise);
  return remedy.empty() ? fault.cause : fault.cause + "; " + remedy;
}

void check_counts(const FirstLines& lines, const Layout& layout, const Tally& tally,
                  const Request& request) {
  const std::string& name = lines.source;
  if (tally.rows == 0 && tally.first_skipped) {
    LineFault fault = *tally.first_skipped;
    fault.cause += "; no other line is valid either";
    throw line_error(name, fault.line, explain(fault, lines, layout));
  }
  // A skipped line may or may not have been an entry.
  if (layout.matrix && (tally.rows > layout.matrix->entries ||
                        tally.rows + tally.skipped_lines < layout.matrix->entries)) {
    throw DataError(
        "{}: the MatrixMarket size line promises {} entries, but there are {}; if the file is not "
        "cut short, correct that line",
        name, layout.matrix->entries, tally.rows);
  }
  if (tally.rows == 0 && layout.lists && tally.lines > layout.preamble_lines) {
    throw DataError("{}: no line has an item behind its user; check that it is {}, or pass {}",
                    name, describe(layout.dialect), option("delimiter"));
  }
  if (tally.rows == 0) {
    // A column that was chosen by name has no place without a header.
    const bool ratings = request.chosen.empty() ? layout.has(kRating) : request.ratings;
    throw DataError("{}: it holds no {}; check that it was saved or downloaded in full", name,
                    ratings ? "ratings" : "user-item pairs");
  }
}

TextReport make_report(const FirstLines& lines, const Layout& layout, const Tally& tally) {
  TextReport report{layout.description, tally.skipped_lines, layout.warnings, layout.has(kRating)};
  if (tally.first_skipped) {
    report.warnings.push_back(fmt::format("skipped {} bad line{}, starting with line {}: {}",
                                          tally.skipped_lines, tally.skipped_lines == 1 ? "" : "s",
                                          tally.first_skipped->line,
                                          explain(*tally.first_skipped, lines, layout)));
  }
  if (tally.first_swallowed) {
    report.warnings.push_back(
        fmt::format("line {} looks like a row, but was read as part of a quoted field that starts "
                    "above it; check for stray quotes",
                    *tally.first_swallowed));
  }
  if (2 * tally.large_whole_ratings > tally.rows) {
    report.warnings.push_back(fmt::format(
        "the ratings in column {} look like ids or times, being mostly whole numbers "
        "over 100; unless they are counts, {} chooses another column, and {} reads times without "
        "ratings",
        layout.columns[kRating] + 1, option("columns"), option("columns", "USER,ITEM,-,TIME")));
  }
  for (std::string& warning : report.warnings) warning.insert(0, lines.source + ": ");
  return report;
}

TextReport read_text(const std::string& path, const TextOptions& options, const RowSink& sink,
                     bool with_ratings) {
  const Request request(options, !with_ratings);
  TextSource source(path, wanted_ratings(), options.encoding);
  const FirstLines lines = peek_first_lines(source.text());
  Layout layout;
  try {
    layout = detect_layout(lines, request);
  } catch (const Cancelled&) {
    throw;
  } catch (const Error&) {
    source.rule_out_damage();
    throw;
  }
  const Tally tally = parse_rows(source.text(), layout, options, sink, !with_ratings);
  if (tally.fault) {
    source.rule_out_damage();
    std::string remedy =
        "if this is the right file, correct the line, or pass " + option("skip_bad_lines");
    if (layout.may_start_with_title && tally.fault->line == layout.preamble_lines + 1) {
      remedy += "; a title needs a header below it, or \"# \" before it";
    }
    throw line_error(lines.source, tally.fault->line, explain(*tally.fault, lines, layout, remedy));
  }
  check_counts(lines, layout, tally, request);
  return make_report(lines, layout, tally);
}

}  // namespace

std::string ratings_file(const std::string& path) {
  try {
    return find_in_folder(path, wanted_ratings());
  } catch (const Error&) {
    return path;
  }
}

TextReport read_text_ratings(const std::string& path, const TextOptions& options,
                             const RowSink& sink) {
  return read_text(path, options, sink, true);
}

TextReport read_text_pairs(const std::string& path, const TextOptions& options,
                           const RowSink& sink) {
  return read_text(path, options, sink, false);
}

}  // namespace tilemf
