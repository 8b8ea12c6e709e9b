// A log as one array of records (record_format.h), user after user, in memory or in a file.
#pragma once

#include "core/events/events.h"
#include "io/file/container.h"
#include "io/store/workspace.h"

namespace tilemf {

// Reads `events` once, in order, and returns a copy that depends on nothing else. The copy goes to
// a temporary file if it does not fit in the workspace's share for events. `order` may list
// all users in another order than that of their rows, in which they are then read and kept.
Events pack_events(Events events, const Workspace& workspace, std::span<const uint32_t> order = {});

// Writes the sections of a store or a model that hold its log. The ids are not among them.
void write_events(ContainerWriter& file, const Events& events);

// A log that reads those sections in place. Each record is checked as it is read, so opening takes
// no pass over them. `part_bounds` are those of its first parts.
Events read_events(const std::shared_ptr<const Container>& file,
                   std::shared_ptr<const IdList> users, std::shared_ptr<const IdList> items,
                   std::vector<uint32_t> part_bounds = {0});

// Throws if a file that the log reads was changed in place, which spoils whatever came from it.
void check_unchanged(const Events& events);

}  // namespace tilemf
