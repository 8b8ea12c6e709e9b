#include "parallel/runtime/spare_threads.h"

#include <csignal>
#include <mutex>
#include <thread>
#include <vector>

#include <pthread.h>
#include <unistd.h>

namespace tilemf {
namespace {

struct TrialThread {
  std::mutex* gate = nullptr;
  pthread_t handle{};
  pid_t id = 0;
};

void* wait_at_gate(void* argument) {
  TrialThread& thread = *static_cast<TrialThread*>(argument);
  thread.id = gettid();
  const std::scoped_lock passage(*thread.gate);
  return nullptr;
}

}  // namespace

size_t spare_threads(size_t wanted, size_t stack_bytes) {
  std::mutex gate;
  std::vector<TrialThread> threads(wanted, {.gate = &gate});
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  size_t started = 0;
  for (const std::scoped_lock closed(gate); started < wanted; ++started) {
    TrialThread& thread = threads[started];
    if (pthread_create(&thread.handle, &attributes, wait_at_gate, &thread) != 0) break;
  }
  pthread_attr_destroy(&attributes);
  threads.resize(started);
  for (const TrialThread& thread : threads) {
    pthread_join(thread.handle, nullptr);
    // The kernel counts a thread against the limits for a moment after it has been joined.
    while (tgkill(getpid(), thread.id, 0) == 0) std::this_thread::yield();
  }
  return started;
}

}  // namespace tilemf
