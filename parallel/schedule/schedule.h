// The order of an epoch's blocks, and how threads keep to it. Nothing here uses oneTBB, so that
// ThreadSanitizer can check it on plain threads.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <thread>
#include <vector>

#include "core/model/settings.h"

namespace tilemf {

inline constexpr uint32_t kNoPass = UINT32_MAX;

// One thread takes one user stripe through a list of item stripes, and so keeps it in its cache.
struct Pass {
  uint32_t user_stripe = 0;
  uint32_t first = 0;  // its item stripes are EpochPlan::item_order[first, first + blocks)
  uint32_t blocks = 0;
  uint32_t after_user = kNoPass;   // the last pass before it with the same user stripe
  uint32_t after_items = kNoPass;  // and the last with the same item stripes
};

// Running the passes one after another defines the epoch's result.
struct EpochPlan {
  std::vector<uint32_t> item_order;
  std::vector<Pass> passes;
  // The part of the epoch that these passes make up.
  double start = 0;
  double length = 1;

  // How much of the epoch is done in the middle of a pass.
  double progress(size_t pass) const {
    return start + length * (static_cast<double>(pass) + 0.5) / static_cast<double>(passes.size());
  }
};

// Plans one visit to each block of these stripes, in an order that follows from `key` alone.
EpochPlan plan_epoch(std::vector<uint32_t> user_stripes, std::vector<uint32_t> item_stripes,
                     uint64_t key, uint32_t most_fronts = 4);
EpochPlan plan_epoch(const Ratings& ratings, uint64_t seed, uint32_t epoch);

// One epoch under way. Any number of threads call work(), and one alone can finish it.
//
// Threads take passes in order. Under dsgd a block waits for the block before it in its user stripe
// and the one before it in its item stripe, and for nothing else. Those belong to earlier passes,
// which running threads hold, so there is no deadlock, and the result is that of the serial order.
// Under hogwild nothing waits.
class EpochRun {
 public:
  EpochRun(const EpochPlan& plan, Scheduler scheduler)
      : plan_(plan), ordered_(scheduler == Scheduler::kDsgd), done_(plan.passes.size()) {}

  // Calls visit(pass, user_stripe, item_stripe), which must not throw, for this thread's blocks.
  template <class Visit>
  void work(Visit&& visit) {
    for (uint32_t at = take(); at < plan_.passes.size(); at = take()) {
      const Pass& pass = plan_.passes[at];
      if (pass.after_user != kNoPass) await(pass.after_user, plan_.passes[pass.after_user].blocks);
      // Well behind the pass before, this reads that pass's counter once and not at every block.
      uint32_t cleared = pass.after_items == kNoPass ? pass.blocks : 0;
      for (uint32_t block = 0; block < pass.blocks; ++block) {
        if (block >= cleared) cleared = await(pass.after_items, block + 1);
        visit(at, pass.user_stripe, plan_.item_order[pass.first + block]);
        done_[at].value.store(block + 1, std::memory_order_release);
      }
    }
  }

 private:
  // Two cache lines, because x86 fetches them in pairs.
  struct alignas(128) Counter {
    std::atomic<uint32_t> value = 0;
  };

  uint32_t take() { return next_.value.fetch_add(1, std::memory_order_relaxed); }

  // Waits until a pass has done this many blocks, and returns how many it has.
  uint32_t await(uint32_t pass, uint32_t blocks) const {
    if (!ordered_) return UINT32_MAX;
    // A block takes microseconds, so most waits end sooner than a system call would.
    constexpr int kSpins = 4096;
    for (int spins = 0;; spins += int{spins < kSpins}) {
      const uint32_t done = done_[pass].value.load(std::memory_order_acquire);
      if (done >= blocks) return done;
      if (spins == kSpins) std::this_thread::yield();
    }
  }

  Counter next_;
  const EpochPlan& plan_;
  bool ordered_;
  std::vector<Counter> done_;
};

// The speed-up that the dsgd order allows on this many threads, if a block's time follows its
// ratings and nothing else costs anything.
double simulate_speedup(const EpochPlan& plan, const Ratings& ratings, uint32_t threads);

}  // namespace tilemf
