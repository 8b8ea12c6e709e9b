#pragma once

#include "core/families/bpmf/average.h"
#include "core/families/bpmf/side.h"
#include "parallel/train/warm_start.h"

// Rotating all factors changes no prediction, nor does shifting one side's if the other's biases
// make up for it. The chain drifts both ways, and what is kept beside it has to follow.
namespace tilemf::bpmf {

// Turns the averages of the drawn rows, and `user_prior`, to face the current draws.
void align_averages(Side& users, Side& items, Average& user_prior);

// Turns and shifts the old model's rows, in the warm priors and as idle rows, to meet those
// averages.
void align_old_rows(Side& users, Side& items, const WarmStart& warm);

}  // namespace tilemf::bpmf
