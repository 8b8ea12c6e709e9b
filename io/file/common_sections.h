// The sections that stores and models both have.
#pragma once

#include <string>

#include "core/ids.h"
#include "core/ratings/ratings.h"
#include "io/file/container.h"

namespace tilemf {

// `side` is "user" or "item".
void write_ids(ContainerWriter& file, const std::string& side, const IdList& ids);
IdList read_ids(const Container& file, const std::string& side);

void write_stats(ContainerWriter& file, const RatingStats& stats);
RatingStats read_stats(const Container& file);
// Hashes the fields of `stats`, without the kinds of value, which older checkpoints do not cover.
uint64_t fingerprint(const RatingStats& stats);

}  // namespace tilemf
