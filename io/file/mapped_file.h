#pragma once

#include <string>
#include <string_view>

#include "core/buffer.h"

namespace tilemf {

// A whole file, mapped for reading. Renaming another file over it does not disturb the mapping.
class MappedFile {
 public:
  explicit MappedFile(const std::string& path);
  ~MappedFile();

  std::string_view bytes() const {
    return {static_cast<const char*>(pages_.get()), pages_.get_deleter().bytes};
  }
  // Takes a part of any mapped file out of this process's resident memory. It is read again when
  // next used.
  static void release(std::string_view part);
  // Tells the system that a part is read in scans. Short of memory, it then drops the pages that
  // have been used, and not those that it has just read ahead.
  static void expect_scans(std::string_view part);
  // Tells it that a part is read in small, scattered pieces, so that it reads no more than those.
  static void expect_lookups(std::string_view part);

 private:
  Pages pages_;
};

// A mapped file that is cut or overwritten in place changes under its reader, which then faults or
// computes nonsense. This throws if that has happened to the file in which `address` lies, if it
// lies in one. Call it before a result of that file goes out.
void check_mapped_file(const void* address);

// The same for every file that the process has mapped, which only the process's owner may ask.
void check_mapped_files();

// The same for the handler of a memory fault, as it allocates nothing: the error's message, or
// null. A fault at an `address` within a mapped file is always that file's.
const char* mapped_file_fault(const void* address);

}  // namespace tilemf
