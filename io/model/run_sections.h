// The sections that models and checkpoints both have.
#pragma once

#include "core/model/settings.h"
#include "io/file/container.h"
#include "tilemf/metric.h"

namespace tilemf {

void write_settings(ContainerWriter& file, const Settings& settings);
// A setting that is missing gets its family's default, and an unknown one is passed over. An
// unknown model, or any other unknown name, is refused as newer.
Settings read_settings(const Container& file);

void write_history(ContainerWriter& file, const History& history);
// Refuses more entries than `epochs`.
History read_history(const Container& file, uint32_t epochs);

}  // namespace tilemf
