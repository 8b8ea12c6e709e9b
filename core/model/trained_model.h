#pragma once

#include "core/model/factorization.h"
#include "core/model/seen_items.h"
#include "tilemf/metric.h"

namespace tilemf {

// All that a model file holds.
struct TrainedModel {
  Factorization model;
  History history;  // up to the epoch that gave the model
  SeenItems seen;
  // By user, the items whose ratings were held out of training. Lists leave them out too, but
  // evaluation does not. It has no rows if there are none.
  SparseRows<uint32_t> held_out{};

  std::span<const uint32_t> held_out_of(uint32_t user) const {
    return held_out.rows() > 0 ? held_out[user] : std::span<const uint32_t>();
  }
};

}  // namespace tilemf
