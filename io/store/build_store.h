// How a log becomes a store, on the threads of the current arena and within a workspace:
//
//   EventLog -> StorePlan -> an index or a sort -> Events, by user and time -> blocks
//
// The store does not depend on the threads, the workspace or the source's numbering of ids. Unless
// pairs repeat, its blocks do not depend on the order of the source either.
#pragma once

#include <array>
#include <optional>

#include "io/store/event_log.h"
#include "io/store/store.h"

namespace tilemf {

// What a store is built with. Whatever is left out saves time and memory.
struct StoreParts {
  // Without times, only the events of a repeated pair are put in order, since the latest decides
  // its value.
  bool times = true;
  bool log = true;     // without it, the blocks' pairs stand in for the log
  bool blocks = true;  // without them, the store has its rows and statistics, and can only be split
};

inline constexpr StoreParts kBlocksOnly{.times = false, .log = false};

struct LogSource {
  const IdList& users;  // by the log's numbers
  const IdList& items;
  EventTraits traits;
  std::string name{};  // for messages
};

// The log must not be empty.
Store build_store(EventLog log, const LogSource& source, StoreParts parts = {});

// Stores of their own for the events that are not held out, and for those that are. Each has only
// the users and items that have an event there, and a side without events has no store.
std::array<std::optional<Store>, 2> stores_of_sides(Events events, const std::string& name,
                                                    const Workspace& workspace,
                                                    StoreParts parts = {});

}  // namespace tilemf
