#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/families/bpr/kernels.h"
#include "core/random.h"
#include "core/ratings/ratings.h"
#include "tilemf/options.h"

namespace tilemf::bpr {

// A step changes two items, so a visit owns two item stripes. They are the same where a stripe is
// left over.
using StripePair = std::array<uint32_t, 2>;

// Pairs all item stripes at random.
std::vector<StripePair> pair_stripes(uint32_t stripes, uint64_t key);

// Turns blocks into triples, and takes their steps. It touches no rows but those of the stripes
// that it is given, so threads may call it at once for different stripes.
class Sampler {
 public:
  // The vectors are those of the ratings' rows. All arguments must outlive this.
  Sampler(const Ratings& ratings, Values values, double mean_strength, std::span<float> users,
          std::span<float> items, Kernel kernel);

  // Takes a step for each pair of a user stripe and these item stripes, with a negative item drawn
  // from both of them. Returns the sum of the losses.
  double take_steps(uint32_t user_stripe, StripePair item_stripes, Step step, uint64_t key) const;

 private:
  struct Negatives;

  void fill(const Block& block, size_t first, uint32_t stride, const Negatives& negatives,
            Random& random, Batch& batch) const;
  float weight_of(float value) const;

  const Ratings& ratings_;
  Values values_;
  float* users_;
  float* items_;
  Kernel kernel_;
  double mean_strength_;
  std::vector<float> weights_;  // by code
};

}  // namespace tilemf::bpr
