#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace tilemf {

// Runs `work` on the calling thread, in an arena of its own with this many threads, or with as many
// as the process allows. All parallel work below it, in io too, uses that arena.
void with_threads(uint32_t threads, const std::function<void()>& work);

// Runs `work` on the calling thread without entering oneTBB, which saves the making of an arena and
// is safe after any fork(). It may share out work only through the functions of this header.
void without_threads(const std::function<void()>& work);

// These two are for a front end whose process makes many calls and may fork.
// The first keeps oneTBB's threads and arenas from one call to the next. The second waits for them
// to end, and returns false if they cannot, because a thread that has used them is still alive.
void keep_thread_pool();
bool end_thread_pool();

// oneTBB allows a process as many threads as it has CPUs. This sets another limit while `work`
// runs. It binds the whole process, so it is for a program, and never for the library, to call.
void with_thread_limit(uint32_t threads, const std::function<void()>& work);

// The size of the current arena.
uint32_t arena_threads();

// Calls body(n) for each n below `count`, until the caller is cancelled. No call may wait for one
// that has not started.
void for_each_index(size_t count, const std::function<void(size_t)>& body);

// Calls body(begin, end) for [0, grain), [grain, 2 grain) and so on up to `count`. The ranges do
// not depend on the number of threads.
void for_each_range(size_t count, size_t grain, const std::function<void(size_t, size_t)>& body);

}  // namespace tilemf
