#pragma once

#include "apps/library/call.h"
#include "io/store/split_store.h"
#include "io/store/store.h"
#include "io/text/paths.h"
#include "tilemf/dataset.h"

namespace tilemf {

struct Dataset::State {
  Store store;
  std::string name;  // for messages
  std::vector<Message> warnings{};
  std::optional<Duplicates> duplicates{};  // as they were asked for
};

Paths paths_of(const DataFile& file);

// What messages call the data.
std::string name_of(const Data& data);

std::optional<Duplicates> duplicates_of(const Data& data);

// The ratings of `data`. Reading a file is reported to the call's observer.
Store load(const Data& data, Call& call);

// The same, split for training and validation by a random share. Neither side has times.
SplitStore load_and_hold_out(const Data& data, double fraction, uint64_t seed, Call& call);

}  // namespace tilemf
