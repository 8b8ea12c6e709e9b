#pragma once

#include "apps/library/call.h"
#include "io/store/build_store.h"
#include "io/text/read_text.h"
#include "tilemf/dataset.h"

namespace tilemf {

struct Dataset::State {
  Store store;
  std::string name;  // for messages
  std::vector<Message> warnings{};
};

Paths paths_of(const DataFile& file);

// What messages call the data.
std::string name_of(const Data& data);

// The store of `data`. Reading a file is reported to the call's observer.
Store load(const Data& data, Call& call, StoreParts parts = {});

}  // namespace tilemf
