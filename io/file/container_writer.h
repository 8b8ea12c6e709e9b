#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/file/container_format.h"
#include "io/file/output_file.h"

namespace tilemf {

// Writes sections front to back, in bounded memory.
class ContainerWriter {
 public:
  ContainerWriter(const FileKind& kind, const std::string& path);

  // Ends the section before, if there is one.
  void begin(std::string_view name);
  void append(std::string_view bytes);

  template <class Range>
  void add(std::string_view name, const Range& values) {
    begin(name);
    append(bytes_of(values));
  }

  void publish();

 private:
  void write_piece(std::string_view piece);
  void end_section();

  OutputFile file_;
  FileHeader header_;
  std::vector<SectionEntry> table_;
  uint64_t written_ = sizeof(FileHeader);
  std::string pending_;  // less than a piece
  std::vector<uint64_t> piece_checksums_;
};

}  // namespace tilemf
