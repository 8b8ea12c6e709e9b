#include "io/store/build_store.h"

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>

#include "core/events/repeats.h"
#include "core/events/views.h"
#include "io/events/packed_events.h"
#include "io/events/time_sorter.h"
#include "io/store/build_blocks.h"
#include "io/store/striped_events.h"

namespace tilemf {
namespace {

// Builds nothing from an empty log.
std::optional<Store> build_unless_empty(EventLog log, const LogSource& source, StoreParts parts) {
  struct Scratch {
    std::vector<Event> buffer;
    std::span<Event> rest;  // of the stripe that is being read
    RepeatMerger merger;
    TimeSorter sorter;
  };
  const Workspace workspace = log.workspace();
  Census census = log.close();
  if (census.events == 0) return std::nullopt;
  const auto plan = std::make_shared<StorePlan>(std::move(census), source.users, source.items);
  StripedEvents striped(std::move(log), *plan);

  const EventTraits& traits = source.traits;
  std::atomic<bool> any_repeats = false;
  const auto read = [&](Scratch& scratch, uint32_t user) {
    if (scratch.rest.empty()) {
      scratch.rest = striped.take_stripe(plan->users.view().stripe_of(user), scratch.buffer);
    }
    const std::span own = scratch.rest.first(plan->users.counts[user]);
    scratch.rest = scratch.rest.subspan(own.size());
    const bool repeats = traits.may_repeat && scratch.merger.merge(own, false).size() < own.size();
    if (repeats && !any_repeats) any_repeats = true;
    return traits.has_times && (repeats || parts.times) ? scratch.sorter.sort(own) : own;
  };
  // This view can be read only once, and in order.
  Events events{{plan, &plan->users.ids},
                {plan, &plan->items.ids},
                plan->users.bounds,
                traits,
                plan->range,
                plan->events,
                [&](Access /*access*/) {
                  return [&, scratch = std::make_shared<Scratch>()](uint32_t user) {
                    return read(*scratch, user);
                  };
                }};
  if (!parts.times && traits.has_times) {
    events = without_times(std::move(events));
    events.traits.is_ordered = false;
  }
  Store store;
  workspace.with_affordable_threads(plan->users.largest_stripe() * kBytesPerStripeEvent, [&] {
    if (parts.log || traits.may_repeat) events = pack_events(std::move(events), workspace);
    events.traits.may_repeat = any_repeats;
    store = parts.blocks ? build_blocks(events, plan, source.name, workspace)
                         : summarize(events, plan, source.name);
  });
  // A header that only confirms the kind of the values must not change the store's bytes.
  if (RatingStats& stats = store.stats; stats.named_kind != ValueKind::kCounts) {
    stats.named_kind = stats.kind == ValueKind::kRatings ? stats.kind : ValueKind::kUnknown;
    store.events.traits.named_kind = stats.named_kind;
  }
  return parts.log ? store : store.without_log();
}

}  // namespace

Store build_store(EventLog log, const LogSource& source, StoreParts parts) {
  return build_unless_empty(std::move(log), source, parts).value();
}

std::array<std::optional<Store>, 2> stores_of_sides(Events events, const std::string& name,
                                                    const Workspace& workspace, StoreParts parts) {
  struct Thread {
    EventReader reader;
    std::array<std::vector<Event>, 2> batches;
  };
  const TapeBudget budget(workspace);
  std::array logs{EventLog(workspace, budget), EventLog(workspace, budget)};
  if (!parts.times) events = without_times(std::move(events));
  tbb::enumerable_thread_specific<Thread> threads;
  tbb::parallel_for(size_t{0}, events.parts(), [&](size_t part) {
    constexpr size_t kBatchEvents = 1 << 13;  // these stay in the cache
    Thread& thread = threads.local();
    std::array<size_t, 2> sizes{};
    events.for_each_user(part, thread.reader, [&](uint32_t user, std::span<const Event> own) {
      for (std::vector<Event>& batch : thread.batches)
        batch.resize(std::max(batch.size(), kBatchEvents + own.size()));
      // The side cannot be predicted, so both are written and one is advanced.
      auto [trained, tested] = sizes;
      for (const Event& event : own) {
        thread.batches[0][trained] = event;
        (thread.batches[1][tested] = event).set_held_out(false);
        tested += size_t{event.held_out()};
        trained += size_t{!event.held_out()};
      }
      sizes = {trained, tested};
      const bool is_last = user + 1 == events.part_bounds[part + 1];
      for (size_t side = 0; side < logs.size(); ++side) {
        if (sizes[side] < kBatchEvents && !is_last) continue;
        logs[side].append(user,
                          std::span(thread.batches[side]).first(std::exchange(sizes[side], 0)));
      }
    });
  });
  threads.clear();
  check_unchanged(events);
  events.open = {};  // frees the log, if this was the last handle on it
  const LogSource ids{*events.users, *events.items, events.traits, name};
  std::optional<Store> test = build_unless_empty(std::move(logs[1]), ids, parts);
  return {build_unless_empty(std::move(logs[0]), ids, parts), std::move(test)};
}

}  // namespace tilemf
