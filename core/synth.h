#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/events/events.h"
#include "core/random.h"

namespace tilemf {

// How the ratings are spread over the users, or over the items.
struct Skew {
  // The first row has exactly `most` ratings.
  static constexpr Skew reaching(double median, double most) {
    return {.median = median, .most = most, .head_rows = 1, .head_ratings = most};
  }

  double median = 0;
  double most = 0;
  // The rest are 0 where they are not known. The head is the rows with the most ratings.
  double upper_quartile = 0;
  uint32_t head_rows = 0;
  double head_ratings = 0;
};

struct SynthShape {
  std::string_view name;
  uint64_t ratings = 0;
  uint32_t users = 0;
  uint32_t items = 0;
  Skew per_user;
  Skew per_item;
  float star_step = 0.5F;
};

// The sizes and skew of the MovieLens releases.
std::span<const SynthShape> movielens_shapes();

// MovieLens-like skew at any size. Throws UsageError where no such ratings exist.
SynthShape custom_shape(uint32_t users, uint32_t items, uint64_t ratings);

// Generates star ratings from planted biases and low-rank factors, with noise. The same factors
// steer which items a user rates. It has exactly the shape's numbers of ratings, users and items,
// and no pair twice. It needs memory for rows only.
class Synthesizer {
 public:
  Synthesizer(const SynthShape& shape, uint64_t seed);

  std::span<const uint32_t> user_counts() const { return user_counts_; }

  // Generates any user's ratings, in the order of their items. This must outlive the reader.
  EventReader reader() const;

 private:
  static constexpr size_t kRank = 15;
  using Taste = std::array<float, kRank + 1>;  // the last is the bias

  struct ShelvedItem {
    double end;
    uint32_t item;
  };

  Taste draw_taste(bool is_user, uint32_t row) const;
  uint32_t draw_item(uint32_t own_genre, Random& random) const;
  // `taken` has a bit for each item, and they are all 0 before and after.
  void pick_items(uint32_t user, const Taste& taste, std::vector<uint64_t>& taken,
                  std::vector<uint32_t>& picks) const;

  SynthShape shape_;
  uint64_t seed_;
  std::vector<uint32_t> user_counts_;
  std::vector<uint64_t> user_starts_;
  std::vector<uint32_t> item_by_popularity_;
  std::vector<Taste> item_tastes_;
  std::vector<uint32_t> placed_;  // the items of the ratings that are not drawn
  // The items lie in random order on the interval from 0 to 1, each as wide as its share of all
  // draws. The genres are equal parts of this shelf.
  std::vector<ShelvedItem> shelf_;
  std::vector<uint32_t> guide_;  // a guide table: where on the shelf evenly spaced points lie
};

}  // namespace tilemf
