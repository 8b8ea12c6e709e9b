#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/source/byte_stream.h"
#include "io/text/layout.h"
#include "io/text/record.h"
#include "io/text/row.h"

namespace tilemf {

struct LineFault {
  uint64_t line = 0;  // counted from 1
  std::string cause;
  bool has_remedy = false;  // the cause ends with one
};

// What some consecutive lines came to. Line numbers count from the first of them.
struct Tally {
  uint64_t lines = 0;
  uint64_t rows = 0;
  uint64_t large_whole_ratings = 0;  // such as a column of ids or times would give
  uint64_t skipped_lines = 0;
  EventTypes types;  // up to the first that the weights name
  std::optional<LineFault> first_skipped;
  std::optional<uint64_t> first_swallowed;  // a line that reads as a row, but is inside quotes
  std::optional<LineFault> fault;           // reading stopped there

  // Adds the lines that follow these.
  void append(const Tally& next);
};

// Whole records of a source, and the rows in them. It is reused, and keeps its memory.
class Chunk {
 public:
  void parse(const Layout& layout, bool skip_bad_lines);

  uint64_t sequence() const { return sequence_; }
  const std::vector<TextRow>& rows() const { return rows_; }
  // Lends the chunk other memory for its rows, or takes that back.
  void swap_rows(std::vector<TextRow>& rows) { rows_.swap(rows); }
  const Tally& tally() const { return tally_; }

 private:
  friend class ChunkReader;

  void take_record(const Layout& layout, bool skip_bad_lines);
  size_t back_to_first_colon(size_t at, size_t first_row);
  bool take_heading(const Layout& layout, uint64_t line);

  uint64_t sequence_ = 0;
  std::string buffer_;
  std::string_view text_;
  std::string item_;  // in the Netflix layout, that of the last heading before the text
  PlainLines plain_lines_;
  Record record_;
  IdStorage ids_;
  std::vector<TextRow> rows_;
  Tally tally_;
};

// Cuts a stream between records, into chunks of about a given size.
class ChunkReader {
 public:
  ChunkReader(ByteStream& stream, const Layout& layout, size_t chunk_bytes)
      : stream_(stream), layout_(layout), chunk_bytes_(chunk_bytes) {}

  // Returns false at the end.
  bool read(Chunk& chunk);
  uint64_t chunks_read() const { return chunks_read_; }

 private:
  ByteStream& stream_;
  const Layout& layout_;
  size_t chunk_bytes_;
  std::string carried_;  // the start of the next record
  std::string item_;     // as in a chunk
  uint64_t chunks_read_ = 0;
};

// What to tell the user to do about bad lines.

// If the bad record seems to have backslash escapes that the dialect lacks, the advice to read
// them.
std::optional<std::string> advise_escapes(const Record& record, const Dialect& dialect);

// If `rows`, the first lines below the preamble, show that the file is not a table of this layout,
// what it looks like and what to do. Otherwise its bad lines are few enough to correct or skip.
std::optional<std::string> advise_other_layout(std::string_view rows, const Layout& layout);

}  // namespace tilemf
