// What kernels and commands take for granted, in plain loops. The sanitizers cannot see a wrong
// index that stays inside a mapping, so a file that opens is held to these instead.
#pragma once

#include <string_view>

#include "core/model/trained_model.h"
#include "io/store/store.h"

namespace tilemf::test {

// Each returns the first rule that is broken, or nothing.
std::string_view broken_rule(const Store& ratings);
std::string_view broken_rule(const TrainedModel& trained);

}  // namespace tilemf::test
