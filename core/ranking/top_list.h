#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <vector>

#include "core/ranking/ranking_kernels.h"
#include "tilemf/data.h"

namespace tilemf {

// The best of the scores offered so far. Items go by their place among the candidates, and the
// earlier place wins a tie, so the order of the offers does not matter.
//
// A heap would mispredict several branches for each offer. This collects offers until it has twice
// its length, and then drops about half of them with vector code.
class TopList {
 public:
  // `length` is at least 1.
  TopList(size_t length, const RankingKernels& kernels) : length_(length), kernels_(&kernels) {}

  // No score below this can enter.
  float floor() const { return floor_; }

  // Offers the scores of one tile whose bits are set in `chosen`.
  void offer(uint64_t chosen, const uint32_t* places, const float* scores) {
    if (keys_.size() < size_ + kTileItems) {
      keys_.resize(std::min(2 * length_, std::max<size_t>(2 * size_, 256)) + kTileItems);
    }
    int64_t* end = keys_.data() + size_;
    for (; chosen != 0; chosen &= chosen - 1) {
      const int at = std::countr_zero(chosen);
      *end++ = key_of(places[at], scores[at]);
    }
    size_ = end - keys_.data();
    if (size_ >= 2 * length_) keep_at_most(length_ + length_ / 4);
  }
  void offer(uint32_t place, float score) { offer(1, &place, &score); }

  // The list, with item rows in the place of places.
  Ranking finish(const std::vector<uint32_t>& candidates) && {
    if (size_ > length_) keep_at_most(length_);
    kernels_->sort_keys({keys_.data(), size_});
    Ranking list(size_);
    for (size_t at = 0; at < size_; ++at) {
      list[at] = {candidates[~static_cast<uint32_t>(keys_[at])], score_of(keys_[at])};
    }
    return list;
  }

 private:
  // The better entry has the larger key. Adding 0 makes -0 the same as 0.
  static int64_t key_of(uint32_t place, float score) {
    return int64_t{ordered(std::bit_cast<int32_t>(score + 0.0F))} << 32 | ~place;
  }
  static float score_of(int64_t key) {
    return std::bit_cast<float>(ordered(static_cast<int32_t>(key >> 32)));
  }
  // A negative float's other bits count the wrong way. This is its own inverse.
  static int32_t ordered(int32_t bits) { return bits ^ (bits >> 31 & INT32_MAX); }

  void keep_at_most(size_t most) {
    const KeptKeys kept = kernels_->keep_largest({keys_.data(), size_}, length_, most);
    size_ = kept.count;
    floor_ = score_of(kept.bound);
  }

  size_t length_;
  const RankingKernels* kernels_;
  float floor_ = std::numeric_limits<float>::lowest();
  size_t size_ = 0;
  std::vector<int64_t> keys_;
};

}  // namespace tilemf
