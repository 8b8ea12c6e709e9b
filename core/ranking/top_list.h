#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "tilemf/data.h"

namespace tilemf {

// The best of the scores offered so far. Items go by their place among the candidates, and the
// earlier place wins a tie, so the order of the offers does not matter.
class TopList {
 public:
  // `length` is at least 1.
  explicit TopList(size_t length) : length_(length) {}

  // No score below this can enter.
  float floor() const { return floor_; }

  void offer(uint32_t place, float score) {
    const ScoredItem entry{place, score};
    if (heap_.size() == length_) {
      if (!kBetter(entry, heap_.front())) return;
      std::ranges::pop_heap(heap_, kBetter);
      heap_.pop_back();
    }
    heap_.push_back(entry);
    std::ranges::push_heap(heap_, kBetter);
    if (heap_.size() == length_) floor_ = heap_.front().score;
  }

  // The list, with item rows in the place of places.
  Ranking finish(const std::vector<uint32_t>& candidates) && {
    std::ranges::sort(heap_, kBetter);
    for (ScoredItem& entry : heap_) entry.item = candidates[entry.item];
    return std::move(heap_);
  }

 private:
  static constexpr auto kBetter = [](const ScoredItem& a, const ScoredItem& b) {
    return a.score != b.score ? a.score > b.score : a.item < b.item;
  };

  size_t length_;
  float floor_ = std::numeric_limits<float>::lowest();
  std::vector<ScoredItem> heap_;  // the worst is in front
};

}  // namespace tilemf
