#pragma once

#include "core/random.h"

namespace tilemf::bpmf {

// One draw of N(0, 1). The kernels' fill_normal is for many.
double draw_normal(Random& random);

// The precision of `count` zero-mean normal values whose squares add up to `squares`. A prior adds
// its pseudo-observations to both: the draw is Gamma(count / 2, rate squares / 2). `count` is 2 or
// more.
double draw_precision(Random& random, double count, double squares);

}  // namespace tilemf::bpmf
