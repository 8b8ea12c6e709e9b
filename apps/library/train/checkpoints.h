#pragma once

#include <memory>

#include "apps/library/call.h"
#include "core/stopwatch.h"
#include "io/model/checkpoint_file.h"
#include "parallel/train/training.h"
#include "tilemf/fit.h"

namespace tilemf {

// Saves a run as it goes.
class CheckpointSaver {
 public:
  // `run` needs no history.
  CheckpointSaver(std::string path, RunRecord run) : path_(std::move(path)), run_(std::move(run)) {}

  // Whether enough time has passed for saving to take only a small share of the run.
  bool due() const;
  void save(Training& training);

 private:
  std::string path_;
  RunRecord run_;
  Stopwatch since_saved_;
  double saving_seconds_ = 0;
};

// A run that is to go on from its checkpoint. Each disagreement with it throws DataError.
class Resumption {
 public:
  explicit Resumption(const std::string& path);

  const RunRecord& run() const { return file_->run(); }

  // These come before the ratings are read. The second checks the options that are given against
  // the run's, fills in the others, and gives the call the run's instruction set.
  void require_start(const Factorization* warm_start) const;
  void complete(ModelOptions& options, FitOptions& fit, Call& call) const;

  // The run's settings. `chosen` is what the completed options give on the ratings now.
  Settings settings(const ModelOptions& options, const Settings& chosen,
                    const RunInputs& inputs) const;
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
