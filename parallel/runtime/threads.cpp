#include "parallel/runtime/threads.h"

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>

#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "core/cancellation.h"

namespace tilemf {
namespace {

thread_local bool is_without_threads = false;

// What keep_thread_pool() keeps.
struct ThreadPool {
  // An arena is freed only once a worker has been there, and on a busy machine new ones would pile
  // up faster than that.
  std::unique_ptr<tbb::task_arena> take_arena(int threads) {
    const std::scoped_lock lock(mutex);
    auto idle = idle_arenas.extract(threads);
    return idle ? std::move(idle.mapped()) : std::make_unique<tbb::task_arena>(threads);
  }
  void put_back(int threads, std::unique_ptr<tbb::task_arena> arena) {
    const std::scoped_lock lock(mutex);
    if (handle) idle_arenas.emplace(threads, std::move(arena));
  }

  std::mutex mutex;
  tbb::task_scheduler_handle handle;
  std::multimap<int, std::unique_ptr<tbb::task_arena>> idle_arenas;  // by their threads
};

// It is never destroyed: in a forked process, the threads that it would end may not exist.
ThreadPool& thread_pool() {
  static auto* const pool = new ThreadPool();
  return *pool;
}

}  // namespace

void without_threads(const std::function<void()>& work) {
  struct Scope {
    bool outer = std::exchange(is_without_threads, true);
    ~Scope() { is_without_threads = outer; }
  } const scope;
  work();
}

void keep_thread_pool() {
  ThreadPool& pool = thread_pool();
  const std::scoped_lock lock(pool.mutex);
  if (!pool.handle) pool.handle = tbb::task_scheduler_handle(tbb::attach());
}

bool end_thread_pool() {
  ThreadPool& pool = thread_pool();
  const std::scoped_lock lock(pool.mutex);
  pool.idle_arenas.clear();
  return !pool.handle || tbb::finalize(pool.handle, std::nothrow);
}

void with_threads(uint32_t threads, const std::function<void()>& work) {
  // Asked for more, oneTBB prints a warning.
  const size_t allowed =
      tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
  const auto size = static_cast<int>(std::min<size_t>(threads, allowed));
  std::unique_ptr<tbb::task_arena> arena = thread_pool().take_arena(size);
  arena->execute(work);
  thread_pool().put_back(size, std::move(arena));
}

void with_thread_limit(uint32_t threads, const std::function<void()>& work) {
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  with_threads(threads, work);
}

uint32_t arena_threads() {
  return is_without_threads ? 1 : static_cast<uint32_t>(tbb::this_task_arena::max_concurrency());
}

void for_each_index(size_t count, const std::function<void(size_t)>& body) {
  const auto task = [&body, token = CancellationScope::token()](size_t n) {
    const CancellationScope scope(token);
    throw_if_cancelled();
    body(n);
  };
  if (count > 1 && !is_without_threads) {
    return tbb::parallel_for(size_t{0}, count, task, tbb::simple_partitioner());
  }
  for (size_t n = 0; n < count; ++n) task(n);
}

void for_each_range(size_t count, size_t grain, const std::function<void(size_t, size_t)>& body) {
  for_each_index((count + grain - 1) / grain,
                 [&](size_t n) { body(n * grain, std::min(count, (n + 1) * grain)); });
}

}  // namespace tilemf
