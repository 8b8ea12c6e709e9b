#include "apps/cli/flags/model_flags.h"

#include <cmath>

#include "apps/cli/output/console.h"
#include "apps/support/spilling.h"
#include "io/store/split_store.h"

namespace tilemf {

void declare_model_flags(Flags& flags, TrainOptions& options, const StatedDefaults& defaults) {
  flags.group("Model");
  flags.option("--model", choices_of<ModelKind>(), options.model, "The model [biased]");
  flags.option("--epochs", "N", options.epochs,
               fmt::format("Passes over the ratings [{}]", defaults.epochs));
  flags.option("--lr", "X", options.lr, fmt::format("Step size [{}]", defaults.step_and_penalty));
  flags.option("--reg", "X", options.reg, fmt::format("Penalty [{}]", defaults.step_and_penalty));
  flags.option("--bias-lr", "X", options.bias_lr, "Step size of biases [--lr, or 0.02]");
  flags.option("--bias-reg", "X", options.bias_reg, "Penalty of biases [--reg, or 0.05]");
  flags.option("--lr-decay", choices_of<Decay>(), options.decay, "How the step falls [linear]");
  flags.option("--init", choices_of<Init>(), options.init, "The random start [normal]");
  flags.option("--init-scale", "X", options.init_scale,
               "Deviation of normal [from the data], or top of uniform [1]");
  flags.option("--link", choices_of<Link>(), options.link, "pmf: the link [identity]");
  flags.option("--sigma", "X", options.sigma, "pmf: deviation of the noise [from the data]");
  flags.option("--sigma-user", "X", options.sigma_user, "pmf: of the users' prior [from the data]");
  flags.option("--sigma-item", "X", options.sigma_item, "pmf: of the items' prior [from the data]");
  flags.option("--seed", "N", options.seed, fmt::format("Random seed [{}]", kDefaultSeed));
}

void declare_rank_and_scheduler(Flags& flags, TrainOptions& options,
                                const StatedDefaults& defaults) {
  flags.option("--rank", "K", options.rank,
               fmt::format("Factors a row, 1 to 1024 [{}]", defaults.rank));
  flags.option("--scheduler", choices_of<Scheduler>(), options.scheduler,
               "dsgd is repeatable; hogwild never waits, and is not [dsgd]");
}

std::string flags_of(const Settings& settings) {
  std::string text = fmt::format("--model {} --rank {} --epochs {}", name_of(settings.model),
                                 settings.rank, settings.epochs);
  if (settings.seed != kDefaultSeed) text += fmt::format(" --seed {}", settings.seed);
  if (settings.model == ModelKind::kBpmf) return text;
  text += fmt::format(" --lr {}", settings.lr);
  if (settings.user_reg == settings.item_reg) {
    text += fmt::format(" --reg {}", settings.user_reg);
  } else {
    text += fmt::format(" --sigma 1 --sigma-user {} --sigma-item {}",
                        1 / std::sqrt(settings.user_reg), 1 / std::sqrt(settings.item_reg));
  }
  const auto add = [&](bool needed, std::string_view flag, const auto& value) {
    if (needed) text += fmt::format(" {} {}", flag, value);
  };
  add(settings.has_biases() && settings.bias_lr != settings.lr, "--bias-lr", settings.bias_lr);
  add(settings.has_biases() && settings.bias_reg != settings.user_reg, "--bias-reg",
      settings.bias_reg);
  add(settings.link != Link::kIdentity, "--link", name_of(settings.link));
  add(settings.decay != Decay::kLinear, "--lr-decay", name_of(settings.decay));
  add(settings.init != Init::kNormal, "--init", name_of(settings.init));
  add(true, "--init-scale", settings.init_scale);
  add(settings.scheduler != Scheduler::kDsgd, "--scheduler", name_of(settings.scheduler));
  return text;
}

void IsaFlag::declare(Flags& flags) {
  flags.group("General");
  flags.option("--isa", "auto|avx512|avx2|sse4|neon|scalar", name, "Instruction set [auto]");
}

void warn_if_foreign(const TestSet& test, std::string_view source) {
  if (!test.is_foreign()) return;
  log_warning(
      fmt::format("{}: none of its users or none of its items occur in training, so the error is "
                  "only a baseline's; check the columns, and that ids are spelled as in training",
                  source));
}

TrainingData::TrainingData(Store train, std::optional<Store> valid)
    : train_(std::move(train)), valid_(std::move(valid)) {
  if (valid_) test_set_.emplace(*valid_, *train_.users.ids, *train_.items.ids);
}

void ValidationFlags::declare(Flags& flags, std::string_view otherwise) {
  flags.group("Validation");
  flags.input("--valid", "DATA", path, "Ratings to validate on");
  flags.option("--holdout", "FRACTION", holdout,
               fmt::format("Validate on this random share of DATA [{}]", otherwise));
}

void ValidationFlags::validate(const std::string& data) const {
  if (holdout && !path.empty()) throw UsageError("give --valid or --holdout, not both");
  if (holdout && !(*holdout > 0 && *holdout < 1)) {
    throw UsageError("--holdout {}: give a share between 0 and 1, such as 0.1", *holdout);
  }
  if (path == "-" && data == "-") {
    throw UsageError("DATA and --valid cannot both be standard input: give a file for one");
  }
}

TrainingData ValidationFlags::prepare(Store ratings, const InputFlags& input, uint64_t seed) const {
  if (!path.empty()) return {std::move(ratings), input.load(path)};
  if (!holdout) return {std::move(ratings), std::nullopt};
  SplitStore split =
      split_store(ratings, random_share(ratings, *holdout, seed), default_workspace());
  log_info(fmt::format("Held out {} for validation", counted(split.test.size(), "rating")));
  return {std::move(split.train), std::move(split.test)};
}

}  // namespace tilemf
