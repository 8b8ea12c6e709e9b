#include "apps/training/checkpoints.h"

#include <algorithm>

#include "apps/cli/output/console.h"
#include "apps/cli/process/job.h"

namespace tilemf {

bool CheckpointSaver::due() const {
  constexpr double kTrainingPerSaving = 20;
  return leads_job() && since_saved_.seconds() >= kTrainingPerSaving * saving_seconds_;
}

void CheckpointSaver::save(Training& training) {
  const Stopwatch saving;
  if (!training.done()) training.assemble();
  if (!leads_job()) return;
  training.check_model();
  run_.history = training.history();
  run_.epoch_seconds = training.epoch_seconds();
  save_checkpoint(run_, training.state(), path_);
  saving_seconds_ = saving.seconds();
  since_saved_ = {};
}

Resumption::Resumption(const std::string& path, const Flags& flags)
    : path_(path), flags_(flags), file_(path) {}

void Resumption::complete(TrainOptions& options, uint32_t& patience, IsaFlag& isa) const {
  const RunRecord& run = file_.run();
  const auto take = [&](const std::string& flag, auto& value, const auto& saved) {
    require_same(flag, value == saved);
    value = saved;
  };
  take("--model", options.model, run.settings.model);
  take("--link", options.link, run.settings.link);
  take("--seed", options.seed, run.settings.seed);
  take("--patience", patience, run.patience);

  if (std::ranges::count(available_kernels(), run.isa, &Kernels::isa) > 0) {
    require_same("--isa", isa.name == "auto" || isa.name == run.isa);
    isa.name = run.isa;
  } else {
    log_warning(fmt::format(
        "{} was trained with {}, which this CPU lacks: the rounding will differ", path_, run.isa));
  }
}

Settings Resumption::settings(const Settings& chosen, const RunInputs& inputs) const {
  check_inputs(inputs);
  Settings saved = file_.run().settings;
  if (inputs.warm_start != 0 && chosen.rank != saved.rank) refuse_as_damaged();
  require_same("--rank", chosen.rank == saved.rank);
  require_same("--lr", chosen.lr == saved.lr);
  require_same("--bias-lr", chosen.bias_lr == saved.bias_lr);
  require_same("--bias-reg", chosen.bias_reg == saved.bias_reg);
  for (const char* flag : {"--reg", "--sigma", "--sigma-user", "--sigma-item"}) {
    require_same(flag, chosen.user_reg == saved.user_reg && chosen.item_reg == saved.item_reg);
  }
  require_same("--lr-decay", chosen.decay == saved.decay);
  require_same("--init", chosen.init == saved.init);
  require_same("--init-scale", chosen.init_scale == saved.init_scale);
  require_same("--scheduler", chosen.scheduler == saved.scheduler);

  if (!flags_.given("--epochs") || chosen.epochs == saved.epochs) return saved;
  if (saved.model != ModelKind::kBpmf && saved.decay != Decay::kNone) {
    throw DataError(
        "cannot resume {} with another --epochs, because its step falls to zero over {}: leave the "
        "flag out, or train on from the finished model with --warm-start",
        path_, saved.epochs);
  }
  if (const size_t done = file_.run().history.size(); chosen.epochs < done) {
    throw DataError("cannot resume {} with --epochs {}, because it has run {}: give at least that",
                    path_, chosen.epochs, done);
  }
  saved.epochs = chosen.epochs;
  return saved;
}

void Resumption::restore(Training& training) const {
  const RunRecord& run = file_.run();
  file_.read_state(training.state());
  try {
    training.restore(run.history, run.epoch_seconds);
  } catch (const Diverged&) {
    refuse_as_damaged();
  }
  log_info(fmt::format("Resumed {} after epoch {}", path_, run.history.size()));
}

void Resumption::refuse_as_damaged() const {
  throw DataError("{} is a damaged checkpoint: it holds impossible values; {}", path_,
                  kCheckpointFile.remedy);
}

void Resumption::check_inputs(const RunInputs& inputs) const {
  const auto require = [&](bool same, std::string_view what, std::string_view flags) {
    if (same) return;
    throw DataError("cannot resume {}, because its run had {}: give {} as they were then", path_,
                    what, flags);
  };
  const RunInputs& saved = file_.run().inputs;
  require(inputs.train == saved.train, "other training ratings", "DATA and any --holdout");
  require(inputs.valid == saved.valid, "other validation ratings", "--valid and the input flags");
  require(inputs.warm_start == saved.warm_start, "another start", "--warm-start and its model");
}

void Resumption::require_same(const std::string& flag, bool same) const {
  if (same || !flags_.given(flag)) return;
  const RunRecord& run = file_.run();
  throw DataError(
      "cannot resume {} with another {}: leave the flag out, or give the run's own settings: {} "
      "--isa {}{}",
      path_, flag, flags_of(run.settings), run.isa,
      run.patience > 0 ? fmt::format(" --patience {}", run.patience) : "");
}

}  // namespace tilemf
