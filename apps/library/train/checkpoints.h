#pragma once

#include <memory>

#include "apps/library/train/problem.h"
#include "core/stopwatch.h"
#include "io/model/checkpoint_file.h"
#include "parallel/train/training.h"
#include "tilemf/fit.h"

namespace tilemf {

// Is called in every process after each epoch, and told whether the run ends there.
using EpochHook = std::function<void(Training& training, bool is_last)>;

// Throws, before any work is done, if the run's checkpoint could not be written.
void check_checkpoint_path(const FitOptions& run, const Call& call);

// Saves the run as it goes and at its end. It is empty for a run without a checkpoint.
EpochHook checkpoint_hook(const Problem& problem, const FitOptions& run, bool began_without_events,
                          const Call& call);

// A run that is to go on from its checkpoint. Each disagreement with it throws DataError.
class Resumption {
 public:
  explicit Resumption(const std::string& path);

  const RunRecord& run() const { return file_->run(); }

  // These come before the ratings are read. The second checks the options that are given against
  // the run's, fills in the others, and gives the call the run's instruction set.
  void require_start(const Factorization* warm_start) const;
  void complete(ModelOptions& options, FitOptions& fit, Call& call) const;

  // The run's settings. `chosen` is what the completed options give on the problem now.
  Settings settings(const Problem& problem, const Settings& chosen, const Call& call) const;

  void restore(Training& training, const Call& call) const;

 private:
  [[noreturn]] void refuse_as_damaged() const;
  void check_length(uint32_t epochs) const;
  void require_input(bool same, std::string_view what, std::string_view remedy) const;
  [[noreturn]] void refuse_other(std::string_view option_name) const;

  std::string path_;
  std::unique_ptr<const CheckpointFile> file_;
};

}  // namespace tilemf
