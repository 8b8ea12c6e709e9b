// Events is a log arranged by user. Splits, the blocks that training reads, and what a model
// remembers of its users are all derived from it.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/cancellation.h"
#include "core/events/event.h"
#include "tilemf/data.h"

namespace tilemf {

// What the lines of a log mean.
struct EventTraits {
  bool has_values = true;  // if not, a value is the number of lines that the event stands for
  bool sums = false;       // a repeated pair's value is the sum of its events', and not the latest
  bool has_times = false;
  bool is_ordered = true;  // false where the order was lost, as in the files of releases 1 and 2
  bool may_repeat = true;  // false if no user has an item twice
  ValueKind named_kind = ValueKind::kUnknown;  // as in RatingStats

  // The traits of a source, for which the user may have chosen how repeats are merged.
  static EventTraits of(bool has_values, bool has_times, std::optional<Duplicates> asked,
                        ValueKind named_kind = ValueKind::kUnknown) {
    const bool counts = !has_values || named_kind == ValueKind::kCounts;
    return {.has_values = has_values,
            .sums = asked ? asked == Duplicates::kSum : counts,
            .has_times = has_times,
            .named_kind = has_values ? named_kind : ValueKind::kUnknown};
  }
};

// Whether a reader will be asked for whole parts, user after user, or for any users.
enum class Access { kInOrder, kRandom };

// Returns one user's events, oldest first. Events of equal times keep the order of their source.
// The caller may change them, and they are valid until the next call. It serves one thread.
using EventReader = std::function<std::span<Event>(uint32_t user)>;

// A handle on a log, which keeps alive whatever holds it: packed records in memory or in a mapped
// file, or other logs of which it is a view (views.h). Copies are cheap, and any thread may read.
struct Events {
  std::shared_ptr<const IdList> users;
  std::shared_ptr<const IdList> items;
  // Part p has users [part_bounds[p], part_bounds[p + 1]), and is one thread's task.
  std::vector<uint32_t> part_bounds;
  EventTraits traits;
  EventRange range;
  uint64_t max_size = 0;  // the number of events in a store's log, and an upper bound in a view
  std::function<EventReader(Access)> open{};
  // An address in each mapped file that it reads, for check_mapped_file().
  std::vector<const void*> sources{};

  size_t parts() const { return part_bounds.size() - 1; }

  // Adds parts of a usual size, until they cover all users.
  void complete_parts() {
    constexpr uint32_t kUsersPerPart = 1024;
    while (part_bounds.back() < users->size()) {
      part_bounds.push_back(std::min(part_bounds.back() + kUsersPerPart, users->size()));
    }
  }

  // Calls visit(user, events) for each user of a part. `reader` is opened if it is empty, so a
  // thread that keeps it reuses its buffers from part to part.
  template <class Visit>
  void for_each_user(size_t part, EventReader& reader, Visit&& visit) const {
    throw_if_cancelled();
    if (!reader) reader = open(Access::kInOrder);
    for (uint32_t user = part_bounds[part]; user < part_bounds[part + 1]; ++user) {
      visit(user, reader(user));
    }
  }
  // The same for all users.
  template <class Visit>
  void for_each_user(Visit&& visit) const {
    EventReader reader;
    for (size_t part = 0; part < parts(); ++part) for_each_user(part, reader, visit);
  }
};

}  // namespace tilemf
