#include "apps/cli/process/signals.h"

#include <atomic>
#include <csignal>
#include <exception>
#include <thread>

#include <unistd.h>

#include "apps/cli/output/console.h"

namespace tilemf {
namespace {

constexpr int kStopAtOnce = -1;
constexpr int kStopDeferred = 0;
// One of the above, or the signal that waits.
std::atomic<int> stop_state = kStopAtOnce;

[[noreturn]] void end_by(int signal) {
  discard_unpublished_outputs();
  // The next prompt would follow the progress bar.
  if (isatty(STDERR_FILENO) != 0) [[maybe_unused]]
    const auto shown = write(STDERR_FILENO, "\r\x1b[K", 4);
  // A shell ends its loop or script only if the program died of the signal.
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  raise(signal);
  _exit(128 + signal);  // the first process of a container cannot die of its own signal
}

// Makes `signal` the one that waits, if the state is `from`.
bool defer(int signal, int from) { return stop_state.compare_exchange_strong(from, signal); }

// Ctrl-C on a pipeline also ends the log's reader, which must not cost the checkpoint.
void on_closed_pipe(int signal) {
  if (!defer(signal, kStopDeferred) && stop_state == kStopAtOnce) end_by(signal);
}

// On a thread of its own, it can take locks, and does not depend on what the others are doing.
void await_stop(sigset_t signals) {
  int signal = 0;
  sigwait(&signals, &signal);
  if (defer(signal, kStopDeferred) || defer(signal, SIGPIPE)) {
    log_info("Stopping after this epoch, with a checkpoint; interrupt again to stop at once");
    // `timeout` and job schedulers signal a process and then its group, which is one request.
    constexpr double kEchoSeconds = 0.5;
    for (const Stopwatch since; since.seconds() < kEchoSeconds;) sigwait(&signals, &signal);
  }
  end_by(signal);
}

}  // namespace

void handle_signals() {
  std::signal(SIGPIPE, on_closed_pipe);
  std::signal(SIGXFSZ, SIG_IGN);  // the write fails instead, and names its file

  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  struct sigaction hangup {};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);  // as `nohup` asks
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread(await_stop, signals).detach();
}

DeferredStop::DeferredStop() { stop_state = kStopDeferred; }

DeferredStop::~DeferredStop() {
  // An error on its way out says more than the signal would.
  if (std::uncaught_exceptions() > 0) {
    stop_state = kStopAtOnce;
  } else if (int state = kStopDeferred; !stop_state.compare_exchange_strong(state, kStopAtOnce)) {
    end_by(state);
  }
}

bool DeferredStop::requested() const { return stop_state > 0; }

}  // namespace tilemf
