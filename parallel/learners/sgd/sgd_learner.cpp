#include "parallel/learners/sgd/sgd_learner.h"

#include <algorithm>
#include <cmath>

#include "core/cancellation.h"
#include "core/ratings/stripe_columns.h"
#include "parallel/runtime/threads.h"
#include "parallel/schedule/read_ahead.h"

namespace tilemf {

SgdLearner::SgdLearner(const Task& task, uint32_t first_user, uint32_t end_user)
    : settings_(task.settings),
      ratings_(task.ratings),
      rows_(settings_.precision == Precision::kFloat32
                ? make_float_rows(task, first_user, end_user)
                : make_int16_rows(task, first_user, end_user)) {
  if (task.warm_start != nullptr) proximal_term_.emplace(*task.warm_start, ratings_);
}

std::vector<Score> SgdLearner::run_epoch(uint32_t epoch) {
  rows_->begin_epoch();
  SgdErrors errors = run_blocks(plan_epoch(ratings_, settings_.seed, epoch), epoch);
  errors += rows_->end_epoch();
  if (proximal_term_) proximal_term_->apply(rows_->edit(), epoch);
  return scores_for(errors, epoch);
}

std::vector<Score> SgdLearner::scores_for(const SgdErrors& errors, uint32_t epoch) const {
  const double rmse = std::sqrt(errors.squared / static_cast<double>(ratings_.size()));
  // Small errors make small updates, and rounding loses those.
  constexpr double kLeastNoise = 0.4;
  const bool noiseless = rmse < kLeastNoise * ratings_.stats.deviation;
  if (settings_.precision == Precision::kAuto && (errors.saturated || noiseless)) {
    throw restart_in_floats(
        settings_, fmt::format("in epoch {}, {}", epoch + 1,
                               errors.saturated ? "the numbers outgrew 16 bits"
                                                : "the errors became too small for 16 bits"));
  }
  if (errors.saturated) {
    throw Diverged(
        "{} saturated in epoch {}, because the numbers outgrew 16 bits: give {}, or leave it to {}",
        mention("precision", Precision::kInt16), epoch + 1,
        mention("precision", Precision::kFloat32), mention("precision", Precision::kAuto));
  }
  return {{{MetricKind::kRmse}, rmse}};
}

SgdErrors SgdLearner::run_blocks(const EpochPlan& plan, uint32_t epoch) {
  // One sum a pass, added up in order, makes the total independent of the threads.
  struct alignas(128) Progress {
    SgdErrors errors;
    uint32_t blocks = 0;
  };
  std::vector<Progress> passes(plan.passes.size());
  EpochRun run(plan, settings_.scheduler);
  const uint32_t threads = useful_threads(ratings_, arena_threads());
  const ReadAhead ahead(plan, ratings_, threads);
  for_each_index(threads, [&](size_t /*worker*/) {
    run.work([&](uint32_t pass, uint32_t user_stripe, uint32_t item_stripe) {
      // A visit must not throw, for other threads may be waiting for it.
      if (is_cancelled()) return;
      ahead.before_block(pass, item_stripe);
      const uint32_t next = ++passes[pass].blocks;
      if (next < plan.passes[pass].blocks) {
        prefetch_start(ratings_.block(user_stripe, plan.item_order[plan.passes[pass].first + next]),
                       kColumnsAhead);
      }
      passes[pass].errors += rows_->take_steps(
          {user_stripe, item_stripe, epoch, share_of_rate(settings_, epoch + plan.progress(pass))});
    });
  });
  throw_if_cancelled();
  SgdErrors total;
  for (const Progress& pass : passes) total += pass.errors;
  return total;
}

double share_of_rate(const Settings& settings, double epochs_done) {
  if (settings.lr_decay == Decay::kNone || epochs_done <= 1) return 1;
  return (settings.epochs - epochs_done) / (settings.epochs - 1);
}

uint32_t useful_threads(const Ratings& ratings, uint32_t threads) {
  // Below this, waking a thread and moving rows to its cache take as long as its share of the work.
  constexpr uint64_t kRatingsPerThread = 100'000;
  const uint64_t most = std::min<uint64_t>({threads, ratings.size() / kRatingsPerThread,
                                            ratings.users.stripes(), ratings.items.stripes()});
  return static_cast<uint32_t>(std::max<uint64_t>(most, 1));
}

}  // namespace tilemf
