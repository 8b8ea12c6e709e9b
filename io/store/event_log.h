#pragma once

#include <functional>
#include <memory>

#include "io/store/census.h"
#include "io/store/tape.h"
#include "io/store/workspace.h"

namespace tilemf {

// Events in the order of their source, packed and counted, on their way into a store.
class EventLog {
 public:
  explicit EventLog(const Workspace& workspace = {}) : EventLog(workspace, TapeBudget(workspace)) {}
  EventLog(const Workspace& workspace, const TapeBudget& budget);
  EventLog(EventLog&&) noexcept;
  ~EventLog();

  const Workspace& workspace() const;
  // The log gives back what it took of this budget as it is drained.
  const TapeBudget& budget() const;

  // Threads may append at once. `sequence` gives the batch's place in the source.
  void append(uint64_t sequence, std::span<const Event> events);

  // Ends the appending.
  Census close();

  // Reads a closed log for the last time, on the threads of the current arena. It joins batches
  // into runs of about `run_size` events, numbered in order, and `visit` may change their events.
  void drain(uint64_t run_size, const std::function<void(size_t run, std::span<Event>)>& visit);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tilemf
