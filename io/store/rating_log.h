#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "core/ratings/ratings.h"
#include "io/store/value_rule.h"
#include "io/store/workspace.h"

namespace tilemf {

struct Census;
struct RatingParts;
class TapeBudget;

// Ratings in the order of their source, on their way into a store.
class RatingLog {
 public:
  explicit RatingLog(const Workspace& workspace = {});
  RatingLog(RatingLog&&) noexcept;
  ~RatingLog();

  const Workspace& workspace() const;
  // What the log takes of it, it gives back as its batches are released.
  const TapeBudget& budget() const;

  // Threads may append at once. `sequence` gives the batch's place in the source.
  void append(uint64_t sequence, std::span<const Rating> batch, bool has_times);

  // Without one, the lines are ratings, and the latest of a pair is kept.
  void set_rule(ValueRule rule);

  // Ends the appending. `users` and `items` bound the numbers that were appended.
  Census close(uint32_t users, uint32_t items);

  // Once closed: the batches in order.
  RatingParts batches();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tilemf
