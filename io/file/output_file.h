#pragma once

#include <string>
#include <string_view>

namespace tilemf {

// A file that appears whole or not at all. It is written under a temporary name beside its
// destination, and whatever that held stays until publish(). A symbolic link is followed, and
// stays, as do the old file's owner and permissions. A device or a FIFO cannot be replaced, so it
// gets the bytes as they come.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  // Unbuffered: give it large pieces.
  void write(std::string_view bytes);
  void publish();

 private:
  std::string path_;
  std::string destination_;
  std::string temporary_;  // empty for a device or a FIFO, and once published
  int descriptor_ = -1;
};

// Throws what writing to `path` would throw at its start, and changes nothing.
void check_writable(const std::string& path);

// Whether writing to `output` would replace the file at `other`, or mix with what is written there.
// Neither has to exist.
bool would_overwrite(const std::string& output, const std::string& other);

// For a process that is about to end without unwinding: removes every temporary file, and holds up
// for good any thread that goes on to open, publish or close an OutputFile. A handler may call it
// for a signal that the thread itself caused, such as SIGPIPE or SIGBUS.
void discard_unpublished_outputs();

}  // namespace tilemf
