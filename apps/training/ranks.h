// What `train` does besides under mpirun. For a process that runs alone, these check nothing.
#pragma once

#include <string>

#include "apps/cli/flags/model_flags.h"
#include "apps/training/run_flags.h"
#include "io/model/checkpoint_file.h"

namespace tilemf {

// Throws UsageError for what only one process can do.
void refuse_unshared(const RunFlags& run, const std::string& data, ModelKind model);

// Only the first process reads all of a store. The others may read the blocks of their own users,
// once require_same_data() has passed.
TrainingData load_in_every_rank(const std::string& data, const ValidationFlags& validation,
                                const InputFlags& input, uint64_t seed);

// These throw Error unless all processes agree. `resumed` may be null.
void require_same_data(const TrainingData& data, const std::string& path);
void require_same_run(const Settings& settings, const RunFlags& run, const RunRecord* resumed);

}  // namespace tilemf
