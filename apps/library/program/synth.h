#pragma once

#include "core/synth.h"
#include "tilemf/context.h"

namespace tilemf {

// Writes generated ratings, as CSV or as a store.
void write_generated(const SynthShape& shape, uint64_t seed, const std::string& path, bool as_csv,
                     const Context& context);

}  // namespace tilemf
