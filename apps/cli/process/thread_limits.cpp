#include "apps/cli/process/thread_limits.h"

#include <exception>
#include <string_view>

#include "apps/cli/output/console.h"
#include "apps/cli/process/mapping_faults.h"

namespace tilemf {
namespace {

std::terminate_handler terminate_before = nullptr;

void on_terminate() {
  end_if_thread_was_refused();
  terminate_before();
}

}  // namespace

uint32_t threads_that_fit(uint32_t wanted) {
  const uint32_t threads = threads_within_limits(wanted, "/");
  if (threads < wanted) {
    log_warning(fmt::format("using {}, not {}: for more --threads, raise ulimit -d or ulimit -v",
                            counted(threads, "thread"), wanted));
  }
  return threads;
}

void report_refused_threads() { terminate_before = std::set_terminate(on_terminate); }

void end_if_thread_was_refused() {
  if (!std::current_exception()) return;
  try {
    throw;
  } catch (const std::exception& error) {
    // oneTBB throws a plain runtime_error, so only the text tells.
    if (!std::string_view(error.what()).starts_with("pthread_create")) return;
    end_with_error(
        "the system refused to start a thread: lower --threads, or raise the limit on processes "
        "(ulimit -u) or on memory");
  } catch (...) {
    return;
  }
}

}  // namespace tilemf
