// What to try after a model has failed to beat a baseline. Each gives the end of a sentence, as
// marked text.
#pragma once

#include <string>

#include "core/ratings/ratings.h"
#include "tilemf/tune.h"

namespace tilemf {

// It follows the gap between the training error and the validation error.
std::string advice_for(const RunReport& run, const Ratings& train);
std::string advice_for(const Tuning& search);
std::string advice_for_warm_start();

}  // namespace tilemf
