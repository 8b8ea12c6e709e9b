// What a run does besides when processes share it. For one that works alone, these check nothing.
#pragma once

#include "apps/library/train/problem.h"
#include "io/model/checkpoint_file.h"
#include "tilemf/fit.h"

namespace tilemf {

// These throw UsageError for what only one process can do.
void require_options_for_cluster(const Data& data, const FitOptions& run, const Cluster& cluster);
void require_model_for_cluster(ModelKind model, const Cluster& cluster);

// These throw DataError unless all processes agree.
void require_same_data(const Problem& problem, const std::string& source, Call& call);
void require_same_checkpoint(const RunRecord* resumed, Call& call);
void require_same_run(const Settings& settings, const FitOptions& run, Call& call);

}  // namespace tilemf
