// All of the library. It reports failures by throwing tilemf::Error, prints nothing, and changes no
// state of the process.
#pragma once

#include "tilemf/evaluate.h"
#include "tilemf/fit.h"
#include "tilemf/titles.h"
#include "tilemf/tune.h"
