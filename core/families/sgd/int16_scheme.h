#pragma once

#include <vector>

#include "core/kernels/int16/kernels.h"
#include "core/model/settings.h"

namespace tilemf::sgd {

// One run's settings and ratings in the integers of the 16-bit kernel. No float sum here follows a
// product, which some CPUs would fuse, and nothing comes from a math library's last bits.
class Int16Scheme {
 public:
  // From 7/8 of its range, a number counts as saturated. A factor may have been higher within the
  // epoch, and an error that has wrapped around lies there too.
  static constexpr int32_t kSaturatedFactor = 7 << 12;
  static constexpr int32_t kSaturatedScore = 7 << int16::kScoreBits;

  // What to do at one block.
  struct Plan {
    int16::Step step;  // without its rows
    // Under pmf: the share of its length that each row of the block's stripes loses first.
    int16_t user_stripe_share = 0;
    int16_t item_stripe_share = 0;
  };

  // `stats` are the model's, which after a warm start cover more than these ratings.
  Int16Scheme(const Settings& settings, const Ratings& ratings, const RatingStats& stats);

  Plan plan(uint32_t user_stripe, uint32_t item_stripe, uint32_t epoch, double share_of_rate,
            BatchSize batch) const;

  // Of a factor's last bit.
  float factor_value() const;
  // Of the last bit of a product p.q.
  float score_value() const { return score_value_; }
  int32_t to_bias(float bias) const;
  float from_bias(int32_t bias) const { return static_cast<float>(bias) * score_value_; }
  double squared_errors(const int16::Errors& errors) const;

  // Whether an error, or its product with the learning rate, was too large.
  static bool saturates(const int16::Errors& errors, const int16::Step& step);
  // With a rating, this makes an error that cannot wrap around unseen.
  double largest_starting_product() const { return 5 * unit_; }

 private:
  // Regularization that comes due at a steady rate, and is applied at intervals.
  struct Periodic {
    uint32_t interval = UINT32_MAX;
    double due = 0;  // the sum of an interval's shares, at the first epoch's learning rate

    Periodic every(uint32_t other) const { return {other, due * other / interval}; }
    // The phase says where in its interval the first lump falls, in units of 2^-32.
    int16::Shrink at(double share_of_rate, uint32_t phase, BatchSize batch) const;
  };
  static Periodic by_rating(double learning_rate, double reg, double error);
  static Periodic by_block(double learning_rate, double prior, uint32_t blocks);
  int16::Shrink item_shrink(double share_of_rate, uint32_t phase, BatchSize batch) const;

  Settings settings_;
  double unit_;
  float score_value_;
  int16::Step constants_;
  std::vector<int32_t> levels_;
  Periodic users_;
  Periodic items_;
  Periodic biases_;
  Periodic user_stripes_;
  Periodic item_stripes_;
};

}  // namespace tilemf::sgd
