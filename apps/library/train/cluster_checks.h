// What a run does besides when processes share it. For one that works alone, these check nothing.
#pragma once

#include "apps/library/train/training_data.h"
#include "io/model/checkpoint_file.h"
#include "tilemf/fit.h"

namespace tilemf {

// Whether this is the process that holds the whole result, and writes files.
bool leads(const Call& call);

// Whether `own` is true in any process. All must call it.
bool in_any_process(const Call& call, bool own);

// Throws UsageError for what only one process can do.
void refuse_unshared(const Data& data, const ModelOptions& options, const FitOptions& run,
                     const Call& call);

// These throw DataError unless all processes agree. `resumed` may be null.
void require_same_data(const TrainingData& data, const std::string& source, Call& call);
void require_same_run(const Settings& settings, const FitOptions& run, const RunRecord* resumed,
                      Call& call);

}  // namespace tilemf
