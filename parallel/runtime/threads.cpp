#include "parallel/runtime/threads.h"

#include <algorithm>

#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "core/cancellation.h"

namespace tilemf {

void with_threads(uint32_t threads, const std::function<void()>& work) {
  // Asked for more, oneTBB prints a warning.
  const size_t allowed =
      tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
  tbb::task_arena(static_cast<int>(std::min<size_t>(threads, allowed))).execute(work);
}

void with_thread_limit(uint32_t threads, const std::function<void()>& work) {
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  with_threads(threads, work);
}

uint32_t arena_threads() { return static_cast<uint32_t>(tbb::this_task_arena::max_concurrency()); }

void for_each_index(size_t count, const std::function<void(size_t)>& body) {
  const auto task = [&body, token = CancellationScope::token()](size_t n) {
    const CancellationScope scope(token);
    throw_if_cancelled();
    body(n);
  };
  if (count == 1) return task(0);  // wakes no thread
  tbb::parallel_for(size_t{0}, count, task, tbb::simple_partitioner());
}

void for_each_range(size_t count, size_t grain, const std::function<void(size_t, size_t)>& body) {
  for_each_index((count + grain - 1) / grain,
                 [&](size_t n) { body(n * grain, std::min(count, (n + 1) * grain)); });
}

}  // namespace tilemf
