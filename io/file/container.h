#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/file/container_format.h"
#include "io/file/mapped_file.h"
#include "io/file/output_file.h"

namespace tilemf {

// How much of a file is read when it is opened.
enum class Check { kAll, kFrame };

// A mapped store or model, of which, with Check::kAll, every byte has matched its checksum. What
// the sections mean is for the caller to check: checksums find accidents, and can be forged.
class Container {
 public:
  using Prefixes = std::initializer_list<std::string_view>;

  // Sections whose names start with one of `rarely_read` do not stay resident after their check.
  Container(const FileKind& kind, const std::string& path, Prefixes rarely_read,
            Check check = Check::kAll);

  uint32_t version() const;
  bool has(std::string_view name) const { return sections_.contains(name); }

  template <class T>
  std::span<const T> array(std::string_view name) const {
    const std::string_view bytes = text(name);
    require(bytes.size() % sizeof(T) == 0, name);
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
  }
  template <class T>
  std::span<const T> array(std::string_view name, uint64_t size) const {
    const std::span<const T> values = array<T>(name);
    require(values.size() == size, name);
    return values;
  }
  std::string_view text(std::string_view name) const;

  // Refuses the file, naming `section`, unless `holds`.
  void require(bool holds, std::string_view section) const {
    if (!holds) refuse_section(section);
  }

  // For something that a later tilemf wrote, such as "the model 'als'".
  [[noreturn]] void refuse_as_newer(std::string_view unknown) const;

 private:
  void check_header() const;
  std::span<const SectionEntry> read_table() const;
  void check_sections(std::span<const SectionEntry> table, Prefixes rarely_read) const;
  [[noreturn]] void refuse(std::string_view cause) const;
  [[noreturn]] void refuse_section(std::string_view section) const;

  FileKind kind_;
  std::string path_;
  MappedFile file_;
  std::map<std::string_view, std::string_view, std::less<>> sections_;
};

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
