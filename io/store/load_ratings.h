#pragma once

#include <string>

#include "io/store/split_store.h"
#include "io/store/store.h"
#include "io/store/workspace.h"
#include "io/text/read_text.h"

namespace tilemf {

struct LoadedRatings {
  Store store;
  TextReport report;
  DataSummary summary;
  uint64_t id_bytes = 0;  // what the dictionaries took, which cannot be spilled
};

struct LoadedHoldout {
  SplitStore split;
  TextReport report;
  DataSummary summary;  // of both sides together
  uint64_t id_bytes = 0;
};

// What there is to say of reading a store, in which nothing is parsed.
TextReport report_of_store(const std::string& path, const TextOptions& options);

// Opens a store, or builds one from any text source.
LoadedRatings load_ratings(const Paths& paths, const TextOptions& options,
                           const Workspace& workspace = {});

// Reads the same, and holds out a random share. The two stores are those of load_ratings,
// random_share and split_store, but without times, and at a fraction of the cost.
LoadedHoldout load_with_holdout(const Paths& paths, const TextOptions& options, double fraction,
                                uint64_t seed, const Workspace& workspace = {});

}  // namespace tilemf
