#pragma once

#include <chrono>
#include <ctime>

#include <semaphore.h>

namespace tilemf::python {

// POSIX's, because a forked child can destroy one that a thread of its parent was waiting for.
class Semaphore {
 public:
  Semaphore() { sem_init(&semaphore_, 0, 0); }
  ~Semaphore() { sem_destroy(&semaphore_); }
  Semaphore(const Semaphore&) = delete;
  Semaphore& operator=(const Semaphore&) = delete;

  void post() { sem_post(&semaphore_); }
  void wait() {
    while (sem_wait(&semaphore_) != 0) continue;
  }
  // Returns false when the time is up, or a signal has come.
  bool wait_for(std::chrono::nanoseconds longest) {
    const int64_t end = (std::chrono::steady_clock::now().time_since_epoch() + longest).count();
    const timespec deadline{end / std::nano::den, end % std::nano::den};
    return sem_clockwait(&semaphore_, CLOCK_MONOTONIC, &deadline) == 0;
  }

 private:
  sem_t semaphore_{};
};

}  // namespace tilemf::python
