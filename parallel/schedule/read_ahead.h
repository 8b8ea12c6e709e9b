#pragma once

#include <cstdint>

#include "core/ratings/stripe_columns.h"
#include "parallel/schedule/schedule.h"

namespace tilemf {

// Has each pass's ratings read a few passes before it starts, for a store that outgrows memory.
class ReadAhead {
 public:
  // Asks for the first passes at once.
  ReadAhead(const EpochPlan& plan, const Ratings& ratings, uint32_t threads)
      : plan_(plan), ratings_(ratings), lead_(threads + kWaitingPasses) {
    for (uint32_t pass = 0; pass < lead_; ++pass) request(pass);
  }

  void before_block(uint32_t pass, uint32_t item_stripe) const {
    if (item_stripe == plan_.item_order[plan_.passes[pass].first]) request(pass + lead_);
  }

 private:
  static constexpr uint32_t kWaitingPasses = 4;

  void request(uint32_t pass) const {
    if (pass < plan_.passes.size() && plan_.passes[pass].cold) {
      read_ahead(ratings_, plan_.passes[pass].user_stripe);
    }
  }

  const EpochPlan& plan_;
  const Ratings& ratings_;
  uint32_t lead_;
};

}  // namespace tilemf
