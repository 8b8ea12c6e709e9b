// What version 1 of models and checkpoints can hold. It is released, so nothing here may change.
#pragma once

#include <string>
#include <vector>

#include "core/model/settings.h"
#include "tilemf/metric.h"

namespace tilemf::version1 {

// Whether a reader of version 1 gets these right. It refuses a name that it does not know as
// damage, and takes no notice of a setting that it does not know.
bool can_hold(const Settings& settings);
bool can_hold(const History& history);

// A checkpoint's state had the sections "state.0", "state.1" and so on. These are their names now.
std::vector<std::string> state_names(bool with_patience);

}  // namespace tilemf::version1
