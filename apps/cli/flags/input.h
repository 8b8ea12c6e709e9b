#pragma once

#include <string>

#include "apps/cli/flags/flags.h"
#include "io/store/store.h"
#include "io/text/read_text.h"

namespace tilemf {

inline constexpr const char* kDataHelp =
    "Ratings: a store, a text file (compressed too), a MovieLens zip or folder, or -";
inline constexpr const char* kModelHelp = "A model from `tilemf train -o`";

// The flags of every command that reads ratings.
struct InputFlags {
  TextOptions text;

  void declare(Flags& flags);
  // Loads ratings, and logs what was read.
  Store load(const std::string& path) const;
};

// Logs how a source was read, what it held, and any warnings.
void log_reading(const std::string& path, const TextReport& report, std::string_view contents);

// "100,000 ratings from 1 to 5 (mean 3.53), 943 users, 1,682 items, no duplicates"
std::string describe(const RatingStats& stats, uint32_t users, uint32_t items);
std::string describe(const Ratings& ratings);

}  // namespace tilemf
