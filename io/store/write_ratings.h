#pragma once

#include <string>

#include "core/synth.h"
#include "io/store/store.h"
#include "io/store/workspace.h"

namespace tilemf {

// Generated ratings as a store. Ids are numbers from 1.
Store synthesize_store(const SynthShape& shape, uint64_t seed, const Workspace& workspace = {});

// These write CSV, by user and with MovieLens's header. A pair without a value gets a line for each
// of its count.
void write_ratings_csv(const Store& ratings, const std::string& path);
void write_synthetic_csv(const SynthShape& shape, uint64_t seed, const std::string& path);

}  // namespace tilemf
