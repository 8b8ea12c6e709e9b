#pragma once

#include <string>
#include <string_view>

#include "core/synth.h"
#include "io/store/build_store.h"

namespace tilemf {

// Generated ratings, with ids that are numbers from 1. Like MovieLens's files, they list each
// user's events by item and not by time, so they are only a source for the two functions below.
Events generated_events(const SynthShape& shape, uint64_t seed);

// Their store.
Store synthesize_store(const SynthShape& shape, uint64_t seed, const Workspace& workspace = {});

// Writes a line for each event, user after user, under MovieLens's header with this name for any
// column of values.
void write_csv(const Events& events, const std::string& path,
               std::string_view value_name = "rating");

}  // namespace tilemf
