// Warnings about runs that end without an error, and yet are likely to mislead.
#pragma once

#include "apps/library/train/training_data.h"
#include "parallel/train/warm_start.h"
#include "tilemf/tune.h"

namespace tilemf {

// Before a run: of ratings that no model can learn from.
void check_ratings(const RatingStats& stats, ModelKind model, Call& call);

// Before a run: of validation ratings that the model will not know, or will have been trained on.
void check_validation(const TestSet& valid, const ValidationSource& source, const Ratings& train,
                      const WarmStart* warm_start, Call& call);

// After a run on `train`: of a model that is likely of little use, or well short of its best.
void diagnose(const RunReport& report, const Ratings& train, bool is_warm, Call& call);

// After a search: of a winner that does not beat the baselines.
void diagnose(const Tuning& search, const RatingStats& stats, Call& call);

}  // namespace tilemf
