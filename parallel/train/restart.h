// The one way in which training starts again: for a lower learning rate, or for float32.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "core/model/settings.h"

namespace tilemf {

// Thrown by a run that cannot go on with settings which were chosen for it. In a cluster, every
// process throws it or none does.
struct Restart {
  Settings failed;
  Settings next;
  std::string reason;  // marked text
};

// The same settings in float32.
Restart restart_in_floats(const Settings& failed, std::string reason);

// Calls `attempt`, which trains with each of `settings`. After a Restart, this replaces those that
// failed, calls `announce` if there is one, and attempts all again. Returns the seconds so lost.
double with_restarts(std::span<Settings> settings, const std::function<void()>& attempt,
                     const std::function<void(const Restart&)>& announce = {});

}  // namespace tilemf
