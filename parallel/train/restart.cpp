#include "parallel/train/restart.h"

#include <algorithm>
#include <cassert>

#include "core/stopwatch.h"

namespace tilemf {

Restart restart_in_floats(const Settings& failed, std::string reason) {
  Restart restart{failed, failed, std::move(reason)};
  restart.next.precision = Precision::kFloat32;
  return restart;
}

double with_restarts(std::span<Settings> settings, const std::function<void()>& attempt,
                     const std::function<void(const Restart&)>& announce) {
  const Stopwatch watch;
  for (double lost = 0;; lost = watch.seconds()) {
    try {
      attempt();
      return lost;
    } catch (const Restart& restart) {
      assert(std::ranges::count(settings, restart.failed) > 0);
      std::ranges::replace(settings, restart.failed, restart.next);
      if (announce) announce(restart);
    }
  }
}

}  // namespace tilemf
