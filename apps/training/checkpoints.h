#pragma once

#include <optional>
#include <string>

#include "apps/cli/flags/flags.h"
#include "apps/cli/flags/model_flags.h"
#include "core/stopwatch.h"
#include "io/model/checkpoint_file.h"
#include "parallel/train/training.h"

namespace tilemf {

// Saves a run as it goes.
class CheckpointSaver {
 public:
  // `run` needs no history.
  CheckpointSaver(std::string path, RunRecord run) : path_(std::move(path)), run_(std::move(run)) {}

  const std::string& path() const { return path_; }
  // Whether enough time has passed for saving to take only a small share of the run.
  bool due() const;
  void save(Training& training);

 private:
  std::string path_;
  RunRecord run_;
  Stopwatch since_saved_;
  double saving_seconds_ = 0;
};

// The run that --resume names. Flags that are left out take its values, and the others must agree
// with it. Each disagreement throws Error.
class Resumption {
 public:
  // `flags` are the command's, parsed.
  Resumption(const std::string& path, const Flags& flags);

  const RunRecord& run() const { return file_.run(); }

  // Fills in what is needed before the ratings are read.
  void complete(TrainOptions& options, uint32_t& patience, IsaFlag& isa) const;
  // The run's settings, given those that the flags and the ratings would choose for a new one.
  Settings settings(const Settings& chosen, const RunInputs& inputs) const;
  void restore(Training& training) const;

 private:
  [[noreturn]] void refuse_as_damaged() const;
  void check_inputs(const RunInputs& inputs) const;
  void require_same(const std::string& flag, bool same) const;

  std::string path_;
  const Flags& flags_;
  CheckpointFile file_;
};

}  // namespace tilemf
