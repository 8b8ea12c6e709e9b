// Warnings about runs that end without an error, and yet are likely to mislead.
#pragma once

#include "apps/library/train/training_data.h"
#include "parallel/train/warm_start.h"
#include "tilemf/fit.h"

namespace tilemf {

// Before a run: of validation ratings that the model will not know, or will have been trained on.
void check_validation(const TestSet& valid, const ValidationSource& source, const Ratings& train,
                      const WarmStart* warm_start, Call& call);

// After a run: of a model that is likely of little use.
void diagnose(const RunReport& report, Call& call);

}  // namespace tilemf
