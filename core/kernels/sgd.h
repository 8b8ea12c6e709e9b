#pragma once

#include <cstdint>

#include "core/model/settings.h"
#include "core/ratings/ratings.h"

namespace tilemf {

// A kernel decodes at most this many ratings at a time.
inline constexpr size_t kMostRatingsAtOnce = 512;

// How many ratings the SGD loop scores at once. Wide batches are faster, but a row may then take
// more steps from errors that are out of date. core/families/sgd/batch_rule.h chooses.
enum class BatchSize { kNarrow, kWide };
inline constexpr size_t kNarrowBatch = 4;
inline constexpr size_t kWideBatch = 16;

// The variants of the one SGD loop.
struct SgdForm {
  bool adds_mean = false;
  bool has_biases = false;
  bool regularizes_rows = false;  // once a row, as a prior does, and not at every rating
  Link link = Link::kIdentity;
  bool is_plain = true;  // squared error, and factors of either sign
};

struct SgdSide {
  float* vectors = nullptr;
  float* biases = nullptr;           // biased only
  float penalty = 0;                 // mf and biased
  const float* penalties = nullptr;  // by row, under pmf
};

// All that a step needs besides its ratings. It stays the same for an epoch.
struct SgdStep {
  SgdSide users;
  SgdSide items;
  uint32_t stride = 0;
  float lr = 0;
  float bias_lr = 0;
  float bias_penalty = 0;
  float offset = 0;  // the score of zero vectors; under a bounded link, the lowest rating
  float range = 0;   // bounded links only
  // Where the form is not plain.
  Loss loss = Loss::kSquared;
  float loss_scale = 1;
  bool non_negative = false;
  float highest = 0;  // of the ratings
};

// Takes a step for each rating of a block, and returns the sum of their squared errors before it.
using SgdKernel = float (*)(const SgdStep& step, const Block& block);

}  // namespace tilemf
