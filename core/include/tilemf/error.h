#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "tilemf/api.h"

namespace tilemf {

// An option or an operation that a message refers to.
struct Mention {
  bool is_operation = false;
  std::string_view name;   // such as "bias_lr" or "tune"
  std::string_view value;  // of an option; may be empty
};

// Text for the user. Each front end spells the options in it in its own way, as flags or keywords.
class TILEMF_API Message {
 public:
  using Spelling = std::function<std::string(const Mention&)>;

  Message() = default;
  // `marked` is text in which the library has marked the mentions.
  explicit Message(std::string marked) : marked_(std::move(marked)) {}

  // Spells mentions as `bias_lr=0.02`, `bias_lr` and `tune`.
  std::string text() const;
  std::string text(const Spelling& spell) const;
  // The first option that it mentions, or nothing.
  std::string option() const;
  const std::string& marked() const { return marked_; }

 private:
  std::string marked_;
};

enum class ErrorCode {
  kBadData,      // ratings, a model or a checkpoint that cannot serve
  kBadOption,    // wrong whatever the data holds
  kIo,           // a read or a write failed
  kOutOfMemory,  // foreseen, and refused before anything was allocated
  kDiverged,     // training blew up, with settings that the caller gave
  kCancelled,
};

// What the library throws. The message names the file or the option, the cause and a remedy.
class TILEMF_API Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const Message& message)
      : std::runtime_error(message.text()), code_(code), message_(message) {}

  ErrorCode code() const { return code_; }
  const Message& message() const { return message_; }

 private:
  ErrorCode code_;
  Message message_;
};

}  // namespace tilemf
