#pragma once

#include <memory>
#include <span>

#include "core/events/event.h"

namespace tilemf {

// Sorts one user's events by time, and keeps the order of equal times. One serves one thread.
class TimeSorter {
 public:
  TimeSorter();
  ~TimeSorter();

  // Returns `events` themselves or a sorted copy, which is valid until the next call.
  std::span<Event> sort(std::span<Event> events);

 private:
  struct Scratch;
  std::unique_ptr<Scratch> scratch_;
};

}  // namespace tilemf
