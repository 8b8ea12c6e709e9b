#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "io/source/byte_stream.h"

namespace tilemf {

// What to look for in a folder or an archive.
struct Wanted {
  std::string_view contents;                 // in words, such as "ratings"
  std::vector<std::string_view> names;       // MovieLens's file names, in lower case
  std::string_view stems;                    // other usual names, without suffix and between spaces
  std::vector<std::string_view> prefixes{};  // of the usual names of its parts
};

// The one path with a usual name, or else the only table. Throws when there is no single answer.
std::string choose_member(const std::string& container, std::vector<std::string> paths,
                          const Wanted& wanted);

// The path of the wanted file in a folder, or one level below it, where unzipping puts it.
std::string find_in_folder(const std::string& folder, const Wanted& wanted);

// The same, or else the files that are parts of one table, in the order of their numbers.
std::vector<std::string> find_parts_in_folder(const std::string& folder, const Wanted& wanted);

// The relative paths of all files that may be parts, at any depth and in the same order. This is
// for Parquet, where a folder is one table whatever its files are called. Throws for a table
// that only its log describes, such as Delta Lake's.
std::vector<std::string> data_files_below(const std::string& folder);

// The text behind a path: found in its folder or zip, decompressed and converted to UTF-8.
class TextSource {
 public:
  // Throws if the path holds something other than text.
  TextSource(const std::string& path, const Wanted& wanted, const std::string& encoding);

  ByteStream& text() { return *text_; }

  // Damage to compressed data shows as nonsense text long before the checksum is due. Called before
  // blaming the text, this reads on for a while, and throws if the real cause turns up.
  void rule_out_damage();

 private:
  std::unique_ptr<ByteStream> text_;
  bool has_checksum_ = false;
};

}  // namespace tilemf
