#pragma once

#include "apps/training/checkpoints.h"
#include "parallel/train/training.h"

namespace tilemf {

// Trains to the end, and logs each epoch. With a saver, a request to stop waits for the end of the
// epoch and its checkpoint, and then ends the program.
void run_epochs(Training& training, CheckpointSaver* saver = nullptr);

}  // namespace tilemf
