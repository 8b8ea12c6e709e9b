#pragma once

#include <cstdint>
#include <string>

#include "core/model/trained_model.h"

namespace tilemf {

void save_model(const TrainedModel& trained, const std::string& path);

// The users' events stay in the mapped file. Throws OutOfMemory, before allocating the rest, if
// that needs more than `memory` bytes.
TrainedModel open_model(const std::string& path, uint64_t memory = UINT64_MAX);

}  // namespace tilemf
