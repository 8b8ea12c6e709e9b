#include "parallel/runtime/threads.h"

#include <algorithm>

#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

namespace tilemf {

void with_threads(uint32_t threads, const std::function<void()>& work) {
  const tbb::global_control allowance(tbb::global_control::max_allowed_parallelism, threads);
  tbb::task_arena(static_cast<int>(threads)).execute(work);
}

uint32_t arena_threads() { return static_cast<uint32_t>(tbb::this_task_arena::max_concurrency()); }

void for_each_index(size_t count, const std::function<void(size_t)>& body) {
  if (count == 1) return body(0);  // wakes no thread
  tbb::parallel_for(size_t{0}, count, body, tbb::simple_partitioner());
}

void for_each_range(size_t count, size_t grain, const std::function<void(size_t, size_t)>& body) {
  for_each_index((count + grain - 1) / grain,
                 [&](size_t n) { body(n * grain, std::min(count, (n + 1) * grain)); });
}

}  // namespace tilemf
