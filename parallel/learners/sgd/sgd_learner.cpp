#include "parallel/learners/sgd/sgd_learner.h"

#include <algorithm>
#include <cmath>

#include "core/cancellation.h"
#include "core/families/sgd/family.h"
#include "core/kernels/flush_denormals.h"
#include "parallel/learners/start.h"
#include "parallel/runtime/threads.h"
#include "parallel/schedule/read_ahead.h"

namespace tilemf {
namespace {

// A prior counts once a row, so each of the row's steps takes an equal share of it.
std::vector<float> shares_of(double penalty, std::span<const uint32_t> counts) {
  std::vector<float> shares(counts.size());
  std::ranges::transform(counts, shares.begin(),
                         [&](uint32_t count) { return static_cast<float>(penalty / count); });
  return shares;
}

}  // namespace

SgdLearner::SgdLearner(const Task& task, uint32_t first_user, uint32_t end_user)
    : ratings_(task.ratings),
      kernels_(task.kernels),
      model_(starting_model(task, first_user, end_user)) {
  if (sgd::form_of(task.settings).regularizes_rows) {
    user_penalties_ = shares_of(task.settings.user_reg, ratings_.users.counts);
    item_penalties_ = shares_of(task.settings.item_reg, ratings_.items.counts);
  }
  if (task.warm_start != nullptr) proximal_term_.emplace(*task.warm_start, ratings_);
}

std::vector<Score> SgdLearner::run_epoch(uint32_t epoch) {
  const double squared = run_blocks(plan_epoch(ratings_, model_.settings.seed, epoch), epoch);
  if (proximal_term_) proximal_term_->apply(model_, epoch);
  return scores_for(squared);
}

std::vector<Score> SgdLearner::scores_for(double squared_errors) const {
  return {{{MetricKind::kRmse}, std::sqrt(squared_errors / static_cast<double>(ratings_.size()))}};
}

double SgdLearner::run_blocks(const EpochPlan& plan, uint32_t epoch) {
  const Settings& settings = model_.settings;
  const SgdKernel kernel = kernels_.sgd(sgd::form_of(settings), model_.users.stride);
  // One sum a pass, added up in order, makes the total independent of the threads.
  struct alignas(128) Sum {
    double value = 0;
  };
  std::vector<Sum> sums(plan.passes.size());
  EpochRun run(plan, settings.scheduler);
  const uint32_t threads = useful_threads(ratings_, arena_threads());
  const ReadAhead ahead(plan, ratings_, threads);
  for_each_index(threads, [&](size_t /*worker*/) {
    [[maybe_unused]] const FlushDenormals flush;
    run.work([&](uint32_t pass, uint32_t user_stripe, uint32_t item_stripe) {
      // A visit must not throw, for other threads may be waiting for it.
      if (is_cancelled()) return;
      ahead.before_block(pass, item_stripe);
      const SgdStep step = step_for(epoch + plan.progress(pass));
      sums[pass].value += kernel(step, ratings_.block(user_stripe, item_stripe));
    });
  });
  throw_if_cancelled();
  double total = 0;
  for (const Sum& sum : sums) total += sum.value;
  return total;
}

SgdStep SgdLearner::step_for(double epochs_done) {
  const Settings& settings = model_.settings;
  const double left = share_of_rate(settings, epochs_done);
  const auto side = [](Factors& factors, double penalty, const std::vector<float>& penalties) {
    return SgdSide{factors.vectors.data(), factors.biases.data(), static_cast<float>(penalty),
                   penalties.data()};
  };
  return {.users = side(model_.users, settings.user_reg, user_penalties_),
          .items = side(model_.items, settings.item_reg, item_penalties_),
          .stride = model_.users.stride,
          .lr = static_cast<float>(settings.lr * left),
          .bias_lr = static_cast<float>(settings.bias_lr * left),
          .bias_penalty = static_cast<float>(settings.bias_reg),
          .offset = is_bounded(settings.link) ? model_.scoring.min : model_.scoring.offset,
          .range = model_.scoring.max - model_.scoring.min};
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
