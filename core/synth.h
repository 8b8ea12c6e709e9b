#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/events/events.h"

namespace tilemf {

struct SynthShape {
  std::string_view name;
  uint64_t ratings = 0;
  uint32_t users = 0;
  uint32_t items = 0;
  // The ratings of the median and of the largest user and item.
  double user_median = 0;
  double user_max = 0;
  double item_median = 0;
  double item_max = 0;
  float star_step = 0.5F;
};

// The sizes and skew of the MovieLens releases.
std::span<const SynthShape> movielens_shapes();

// MovieLens-like skew at any size. Throws UsageError where no such ratings exist.
SynthShape custom_shape(uint32_t users, uint32_t items, uint64_t ratings);

// Generates star ratings from planted biases and low-rank factors, with noise. It has exactly the
// shape's numbers of ratings, users and items, and no pair twice. It needs memory for rows only.
class Synthesizer {
 public:
  Synthesizer(const SynthShape& shape, uint64_t seed);

  std::span<const uint32_t> user_counts() const { return user_counts_; }

  // Generates any user's ratings, in the order of their items. This must outlive the reader.
  EventReader reader() const;

 private:
  static constexpr size_t kRank = 15;
  using Taste = std::array<float, kRank + 1>;  // the last is the bias

  Taste draw_taste(bool is_user, uint32_t row) const;
  void pick_items(uint32_t user, std::vector<bool>& taken, std::vector<uint32_t>& picks) const;

  SynthShape shape_;
  uint64_t seed_;
  std::vector<uint32_t> user_counts_;
  std::vector<uint64_t> user_starts_;
  std::vector<uint32_t> item_by_popularity_;
  std::vector<uint32_t> urn_;  // items, each about as often as it should be drawn
  std::vector<Taste> item_tastes_;
};

}  // namespace tilemf
