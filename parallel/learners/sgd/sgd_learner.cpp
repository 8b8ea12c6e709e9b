#include "parallel/learners/sgd/sgd_learner.h"

#include <algorithm>
#include <cmath>

#include "core/kernels/flush_denormals.h"
#include "core/random.h"
#include "core/ratings/stripe_columns.h"
#include "parallel/runtime/threads.h"

namespace tilemf {
namespace {

// A prior counts once a row, so each of the row's steps takes an equal share of it.
std::vector<float> shares_of(double penalty, std::span<const uint32_t> counts) {
  std::vector<float> shares(counts.size());
  std::ranges::transform(counts, shares.begin(),
                         [&](uint32_t count) { return static_cast<float>(penalty / count); });
  return shares;
}

void draw_vectors(Factors& factors, uint64_t side, size_t first_row, size_t end_row,
                  const Settings& settings, const Kernels& kernels) {
  const auto scale = static_cast<float>(settings.init_scale);
  // Half a huge page a task: many threads touch the memory first, which spreads it over the nodes.
  const size_t grain = (size_t{1} << 18) / factors.stride;
  for_each_range(factors.rows(), grain, [&](size_t begin, size_t end) {
    if (end <= first_row || begin >= end_row) return;
    const uint64_t key = stream_key(settings.seed, Purpose::kStart, side, begin);
    const std::span values(factors.row(static_cast<uint32_t>(begin)),
                           (end - begin) * factors.stride);
    if (settings.init == Init::kNormal) {
      kernels.fill_normal(key, scale, values);
    } else {
      Random random(key);
      for (float& value : values) value = static_cast<float>(random.uniform()) * scale;
    }
    for (size_t row = 0; row < values.size(); row += factors.stride) {
      std::fill_n(values.data() + row + settings.rank, factors.stride - settings.rank, 0.0F);
    }
  });
}

// For a store that outgrows memory. A user stripe's later passes find it resident.
void read_ahead_of(size_t next, const EpochPlan& plan, const Ratings& ratings) {
  constexpr size_t kPassesAhead = 4;
  if (const size_t at = next + kPassesAhead;
      at < plan.passes.size() && plan.passes[at].after_user == kNoPass) {
    read_ahead(ratings, plan.passes[at].user_stripe);
  }
}

}  // namespace

SgdLearner::SgdLearner(Model& model, const Ratings& ratings, const Kernels& kernels)
    : model_(model), ratings_(ratings), kernels_(kernels) {
  if (model.settings.model == ModelKind::kPmf) {
    user_penalties_ = shares_of(model.settings.user_reg, ratings.users.counts);
    item_penalties_ = shares_of(model.settings.item_reg, ratings.items.counts);
  }
}

void SgdLearner::start() { start_part(0, model_.users.rows()); }

void SgdLearner::start_part(uint32_t first_user, uint32_t end_user) {
  draw_vectors(model_.users, 0, first_user, end_user, model_.settings, kernels_);
  draw_vectors(model_.items, 1, 0, model_.items.rows(), model_.settings, kernels_);
}

double SgdLearner::run_epoch(uint32_t epoch) {
  const double squared = run_blocks(plan_epoch(ratings_, model_.settings.seed, epoch), epoch);
  return std::sqrt(squared / static_cast<double>(ratings_.size()));
}

double SgdLearner::run_blocks(const EpochPlan& plan, uint32_t epoch) {
  const Settings& settings = model_.settings;
  const SgdKernel kernel = kernels_.sgd({settings.model, settings.link}, model_.users.stride);
  // One sum a pass, added up in order, makes the total independent of the threads.
  struct alignas(128) Sum {
    double value = 0;
  };
  std::vector<Sum> sums(plan.passes.size());
  EpochRun run(plan, settings.scheduler);
  const uint32_t threads = useful_threads(ratings_, arena_threads());
  for_each_index(threads, [&](size_t /*worker*/) {
    [[maybe_unused]] const FlushDenormals flush;
    run.work([&](uint32_t pass, uint32_t user_stripe, uint32_t item_stripe) {
      if (item_stripe == plan.item_order[plan.passes[pass].first]) {
        read_ahead_of(pass + threads, plan, ratings_);
      }
      const SgdStep step = step_for(epoch + plan.progress(pass));
      sums[pass].value += kernel(step, ratings_.block(user_stripe, item_stripe));
    });
  });
  double total = 0;
  for (const Sum& sum : sums) total += sum.value;
  return total;
}

SgdStep SgdLearner::step_for(double epochs_done) {
  const Settings& settings = model_.settings;
  const double left = share_of_step(settings, epochs_done);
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
          .offset = is_bounded(settings.link) ? model_.stats.min : model_.offset(),
          .range = model_.stats.max - model_.stats.min};
}

double share_of_step(const Settings& settings, double epochs_done) {
  if (settings.decay == Decay::kNone || epochs_done <= 1) return 1;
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
