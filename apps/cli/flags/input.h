#pragma once

#include "apps/cli/flags/flags.h"
#include "tilemf/dataset.h"

namespace tilemf {

inline constexpr const char* kDataHelp =
    "Ratings: a store, a text file (compressed too), a MovieLens zip or folder, or -";
inline constexpr const char* kModelHelp = "A model from `tilemf train -o`";

// The flags of every command that reads ratings.
struct InputFlags {
  TextOptions text;

  void declare(Flags& flags);
  DataFile file(const std::string& path) const { return {path, text}; }
  // Those that were given, for a shell command, each after a space.
  std::string as_words() const;
};

struct ValidationFlags {
  std::string path;
  std::optional<double> holdout;

  // `otherwise` says in --help what happens when neither flag is given.
  void declare(Flags& flags, std::string_view otherwise);
  std::optional<Data> valid(const InputFlags& input) const;
};

}  // namespace tilemf
