#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <vector>

#include "tilemf/data.h"

namespace tilemf {

// The best of the scores offered so far. Items go by their place among the candidates, and the
// earlier place wins a tie, so the order of the offers does not matter.
//
// A heap would mispredict several branches for each offer. This collects offers until it has twice
// its length, and then drops about half by partitioning, which needs no branch.
class TopList {
 public:
  // `length` is at least 1.
  explicit TopList(size_t length) : length_(length) {}

  // No score below this can enter.
  float floor() const { return floor_; }

  void offer(uint32_t place, float score) { keys_.push_back(key_of(place, score)); }
  // Raises the floor, if enough offers have come for that to pay.
  void tighten() {
    if (keys_.size() >= 2 * length_) keep_at_most(length_ + length_ / 4);
  }

  // The list, with item rows in the place of places.
  Ranking finish(const std::vector<uint32_t>& candidates) &&;

 private:
  // The better entry has the larger key. Adding 0 makes -0 the same as 0.
  static uint64_t key_of(uint32_t place, float score) {
    return uint64_t{ordered(std::bit_cast<uint32_t>(score + 0.0F)) ^ kSign} << 32 | ~place;
  }
  static float score_of(uint64_t key) {
    return std::bit_cast<float>(ordered(static_cast<uint32_t>(key >> 32) ^ kSign));
  }
  // A negative float's other bits count the wrong way. This is its own inverse.
  static uint32_t ordered(uint32_t bits) { return bits ^ (bits & kSign ? ~kSign : 0); }

  // Keeps the best entries, from `length_` to `most` of them.
  void keep_at_most(size_t most);

  static constexpr uint32_t kSign = 0x8000'0000;
  size_t length_;
  float floor_ = std::numeric_limits<float>::lowest();
  std::vector<uint64_t> keys_;
};

}  // namespace tilemf
