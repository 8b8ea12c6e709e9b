#include "io/store/event_log.h"

#include <atomic>
#include <mutex>

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>

#include "core/buffer.h"
#include "core/cancellation.h"

namespace tilemf {

struct EventLog::State {
  State(Workspace where, const TapeBudget& shared)
      : workspace(std::move(where)), budget(shared), tape(shared) {}

  Workspace workspace;
  TapeBudget budget;
  Tape tape;
  tbb::enumerable_thread_specific<Census> censuses;
  tbb::enumerable_thread_specific<std::vector<std::byte>> scratch;
  std::mutex mutex;
  std::vector<LoggedBatch> batches;
};

EventLog::EventLog(const Workspace& workspace, const TapeBudget& budget)
    : state_(std::make_unique<State>(workspace, budget)) {}
EventLog::EventLog(EventLog&&) noexcept = default;
EventLog::~EventLog() = default;

const Workspace& EventLog::workspace() const { return state_->workspace; }
const TapeBudget& EventLog::budget() const { return state_->budget; }

void EventLog::append(uint64_t sequence, std::span<const Event> events) {
  if (events.empty()) return;
  const Census::Bounds bounds = state_->censuses.local().add(events);
  // The allowance is for a short last batch, which should not spoil a grouped log.
  constexpr size_t kAllowance = 64;
  const bool is_grouped = bounds.stretches <= events.size() / 2 + kAllowance;
  LoggedBatch batch{sequence,
                    events.size(),
                    is_grouped ? bounds.stretches : 1,
                    is_grouped,
                    {is_grouped ? 1 : bounds.users, bounds.items, bounds.range},
                    {}};
  const std::span bytes = room_in(state_->scratch.local(), batch.bytes());
  std::byte* head = bytes.data();
  std::byte* records = head + batch.stretches * sizeof(Stretch);
  const auto pack = [&](uint32_t user, std::span<const Event> own) {
    const Stretch stretch{user, static_cast<uint32_t>(own.size())};
    std::memcpy(head, &stretch, sizeof stretch);
    head += sizeof stretch;
    batch.format.pack(own, user, records);
    records += own.size() * batch.format.bytes();
  };
  if (is_grouped) {
    for_each_stretch(events, pack);
  } else {
    pack(0, events);
  }
  batch.extent = state_->tape.append(bytes);
  const std::scoped_lock lock(state_->mutex);
  state_->batches.push_back(std::move(batch));
}

Census EventLog::close() {
  state_->tape.close();
  std::ranges::sort(state_->batches, {}, &LoggedBatch::sequence);
  Census total;
  for (const Census& census : state_->censuses) total.merge(census);
  state_->censuses.clear();
  return total;
}

std::span<const LoggedBatch> EventLog::batches() const { return state_->batches; }

void EventLog::free_batch(size_t number) { state_->batches[number].extent = {}; }

void EventLog::drain(uint64_t run_size,
                     const std::function<void(size_t run, std::span<Event>)>& visit) {
  struct Run {
    std::span<LoggedBatch> batches;
    uint64_t size = 0;
  };
  std::vector<Run> runs;
  for (LoggedBatch& batch : state_->batches) {
    if (runs.empty() || runs.back().size + batch.size > run_size) runs.push_back({{&batch, 0}});
    Run& last = runs.back();
    last = {{last.batches.data(), last.batches.size() + 1}, last.size + batch.size};
  }
  tbb::enumerable_thread_specific<std::vector<Event>> buffers;
  // The runs start in order. Neighbours share a slab of the tape, which is then freed sooner.
  std::atomic<size_t> next = 0;
  tbb::parallel_for(size_t{0}, runs.size(), [&](size_t /*turn*/) {
    throw_if_cancelled();
    const size_t number = next++;
    const std::span events = room_in(buffers.local(), runs[number].size);
    std::span rest = events;
    for (LoggedBatch& batch : runs[number].batches) {
      batch.for_each_stretch(state_->scratch.local(),
                             [&](Stretch stretch, const std::byte* records) {
                               batch.format.unpack(records, stretch.user, rest.first(stretch.size));
                               rest = rest.subspan(stretch.size);
                             });
      batch.extent = {};
    }
    visit(number, events);
  });
}

}  // namespace tilemf
