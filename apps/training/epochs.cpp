#include "apps/training/epochs.h"

#include "apps/cli/output/console.h"
#include "apps/cli/output/progress.h"
#include "apps/cli/output/summary.h"
#include "apps/cli/process/job.h"
#include "apps/cli/process/signals.h"
#include "io/file/mapped_file.h"

namespace tilemf {

void run_epochs(Training& training, CheckpointSaver* saver) {
  const size_t epochs = training.model().settings.epochs;
  const size_t first = training.history().size();
  std::optional<DeferredStop> stop;
  if (saver != nullptr) stop.emplace();
  const ProgressBar bar;
  while (!training.done()) {
    training.step();
    check_mapped_files();
    const size_t epoch = training.history().size();
    log_info(fmt::format("epoch {:{}}/{}  {}  {:.3f} s", epoch, std::to_string(epochs).size(),
                         epochs, describe_errors(training.history().back()),
                         training.epoch_seconds().back()));
    bar.update(static_cast<double>(epoch - first) / static_cast<double>(epochs - first));

    if (!stop || !in_any_process(stop->requested() || saver->due() || training.done())) continue;
    saver->save(training);
    if (in_any_process(stop->requested())) {
      log_info(fmt::format("Stopped after epoch {}: to go on, repeat the command with --resume {}",
                           epoch, saver->path()));
      // mpirun ends every process once one has left, which must not happen before that is logged.
      if (job_cluster() != nullptr) job_cluster()->barrier();
      if (!stop->requested()) throw DataError("another MPI rank was told to stop");
      return;
    }
  }
}

}  // namespace tilemf
