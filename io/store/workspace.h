#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace tilemf {

// Where a store is built. What outgrows its share of the memory goes to files in the folder. The
// store is the same either way.
struct Workspace {
  uint64_t memory = UINT64_MAX;
  std::string folder;
  // Hears of the budget that some work would need to keep to its share, if that is more than this.
  std::function<void(uint64_t budget)> on_shortfall = [](uint64_t /*budget*/) {};

  // The shares. The eighth that they leave is for the program itself.
  uint64_t for_ids() const { return memory / 4; }
  uint64_t for_log() const { return memory / 4; }
  uint64_t for_threads() const { return memory / 4; }
  uint64_t for_events() const { return memory / 16; }
  uint64_t for_blocks() const { return memory / 16; }

  // Ids cannot spill, and may take more than their share.
  void note_ids(uint64_t bytes) const;

  // Runs `work` on as many threads of the current arena as can have this many bytes each, and on
  // one at least.
  void with_affordable_threads(uint64_t bytes_each, const std::function<void()>& work) const;
};

// What a thread needs to parse or generate ratings, and to count them.
inline constexpr uint64_t kBytesToLog = 16 << 20;
// What a thread needs for each event of the stripe that it sorts or encodes. It covers two stripes,
// because one thread has two under way, and each further thread one more.
inline constexpr uint64_t kBytesPerStripeEvent = 192;

}  // namespace tilemf
