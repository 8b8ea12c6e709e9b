#include "io/store/event_log.h"

#include <atomic>
#include <mutex>

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>

#include "core/buffer.h"
#include "core/cancellation.h"
#include "io/events/record_format.h"

namespace tilemf {

struct EventLog::State {
  struct Batch {
    uint64_t sequence = 0;
    size_t size = 0;
    RecordFormat format;
    Extent extent;

    size_t bytes() const { return size * format.bytes() + RecordFormat::kSlack; }
  };

  State(Workspace where, const TapeBudget& shared)
      : workspace(std::move(where)), budget(shared), tape(shared) {}

  Workspace workspace;
  TapeBudget budget;
  Tape tape;
  tbb::enumerable_thread_specific<Census> censuses;
  tbb::enumerable_thread_specific<std::vector<std::byte>> scratch;
  std::mutex mutex;
  std::vector<Batch> batches;
};

EventLog::EventLog(const Workspace& workspace, const TapeBudget& budget)
    : state_(std::make_unique<State>(workspace, budget)) {}
EventLog::EventLog(EventLog&&) noexcept = default;
EventLog::~EventLog() = default;

const Workspace& EventLog::workspace() const { return state_->workspace; }
const TapeBudget& EventLog::budget() const { return state_->budget; }

void EventLog::append(uint64_t sequence, std::span<const Event> events) {
  if (events.empty()) return;
  State::Batch batch{sequence, events.size(), state_->censuses.local().add(events), {}};
  const std::span records = room_in(state_->scratch.local(), batch.bytes());
  batch.format.pack(events, 0, records.data());
  batch.extent = state_->tape.append(records);
  const std::scoped_lock lock(state_->mutex);
  state_->batches.push_back(std::move(batch));
}

Census EventLog::close() {
  state_->tape.close();
  std::ranges::sort(state_->batches, {}, &State::Batch::sequence);
  Census total;
  for (const Census& census : state_->censuses) total.merge(census);
  state_->censuses.clear();
  return total;
}

void EventLog::drain(uint64_t run_size,
                     const std::function<void(size_t run, std::span<Event>)>& visit) {
  struct Run {
    std::span<State::Batch> batches;
    uint64_t size = 0;
  };
  std::vector<Run> runs;
  for (State::Batch& batch : state_->batches) {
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
    for (State::Batch& batch : runs[number].batches) {
      batch.format.unpack(batch.extent.read(0, batch.bytes(), state_->scratch.local()), 0,
                          rest.first(batch.size));
      rest = rest.subspan(batch.size);
      batch.extent = {};
    }
    visit(number, events);
  });
}

}  // namespace tilemf
