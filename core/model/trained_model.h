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
};

}  // namespace tilemf
