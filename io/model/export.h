#pragma once

#include <string>

#include "core/model/trained_model.h"

namespace tilemf {

// Writes NumPy arrays, id lists, seen.csv and model.json into `folder`, which is made if it is
// missing. No file there is replaced until all are written.
void export_model(const TrainedModel& trained, const std::string& folder);

}  // namespace tilemf
