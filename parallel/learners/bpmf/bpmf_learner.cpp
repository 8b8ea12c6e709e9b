#include "parallel/learners/bpmf/bpmf_learner.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/families/bpmf/translation.h"
#include "core/families/bpmf/variates.h"
#include "core/model/predict.h"
#include "parallel/learners/bpmf/alignment.h"
#include "parallel/learners/bpmf/slices.h"
#include "parallel/learners/sgd/sgd_learner.h"
#include "parallel/runtime/threads.h"

namespace tilemf {
namespace {

using bpmf::kRowSlices;
using bpmf::Range;
using bpmf::Role;
using bpmf::row_slice;

bpmf::Lists filled_lists(const Ratings& ratings, const RatingStats& stats, Role role) {
  bpmf::Lists lists(ratings, role);
  for_each_index(lists.axis().stripes(),
                 [&](size_t stripe) { lists.fill(static_cast<uint32_t>(stripe), stats); });
  return lists;
}

bpmf::Anchors anchors_for(const Model& model, const Factors& side, const Ratings& ratings,
                          const Axis& axis, const Kernels& kernels) {
  if (model.stats.ratings == ratings.size()) return {};
  return {{model.settings.rank}, axis.counts, side.counts, bpmf::sampler_kernels(kernels)};
}

}  // namespace

BpmfLearner::BpmfLearner(Model& model, const Ratings& ratings, const Kernels& kernels,
                         const WarmStart* warm)
    : model_(model),
      ratings_(ratings),
      kernels_(kernels),
      warm_(warm),
      layout_{model.settings.rank},
      by_user_(filled_lists(ratings, model.stats, Role::kUsers)),
      by_item_(filled_lists(ratings, model.stats, Role::kItems)),
      users_(layout_, by_user_, by_item_, bpmf::sampler_kernels(kernels),
             model.users.rows() - by_user_.rows(),
             anchors_for(model, model.users, ratings, ratings.users, kernels)),
      items_(layout_, by_item_, by_user_, bpmf::sampler_kernels(kernels),
             model.items.rows() - by_item_.rows(),
             anchors_for(model, model.items, ratings, ratings.items, kernels)),
      user_prior_(layout_, items_.rows() + 1, bpmf::sampler_kernels(kernels)) {}

uint64_t BpmfLearner::bytes_needed(const Ratings& ratings, uint32_t rank) {
  const bpmf::Layout layout{rank};
  uint64_t words = 0;
  size_t longest = 0;
  for (const Axis* axis : {&ratings.users, &ratings.items}) {
    for (const uint32_t count : axis->counts) {
      words += 2 * bpmf::padded(count);
      longest = std::max<size_t>(longest, count);
    }
    // The draw, its average and z; w and the gaps; the packed copy; and a few single numbers.
    words +=
        uint64_t{axis->rows()} * (3 * layout.stride() + 2 * stride_for(rank) + layout.words() + 6);
  }
  words += uint64_t{ratings.items.rows()} * (layout.stride() + rank + 1);  // the users' prior
  words += arena_threads() * bpmf::scratch_floats(layout, longest);
  words += (kRowSlices + 2) * rank * stride_for(rank);  // the overlaps
  return words * sizeof(float);
}

void BpmfLearner::start() { SgdLearner(model_, ratings_, kernels_).start(); }

double BpmfLearner::run_epoch(uint32_t epoch) {
  constexpr uint32_t kSweepsPerAlignment = 10;
  constexpr uint64_t kSampledRatings = 1 << 15;
  const uint64_t spacing = ratings_.size() / kSampledRatings + 1;
  // If a finished run goes on, its last sweep is logged as an unbroken run would have logged it.
  if (!std::exchange(has_swept_, true) && !model_.history.empty()) {
    model_.history.back().train_rmse = training_rmse(spacing);
  }
  if (epoch == 0) {
    const double unit = bpmf::unit_of(model_.stats);
    for_each_index(kRowSlices, [&](size_t slice) {
      bpmf::read_rows(model_.users, unit, row_slice(model_.users.rows(), slice), users_);
      bpmf::read_rows(model_.items, unit, row_slice(model_.items.rows(), slice), items_);
    });
    users_.anchors().set(users_.values(0), model_.items, unit);
    items_.anchors().set(items_.values(0), model_.users, unit);
  } else if (epoch % kSweepsPerAlignment == 0) {
    align();
  }
  draw_side(Role::kUsers, epoch);
  draw_side(Role::kItems, epoch);
  average_user_prior(bpmf::average_step(epoch));
  publish();
  const bool last = epoch + 1 == model_.settings.epochs;
  return training_rmse(last ? 1 : spacing);
}

// Draws a side's rows, and meanwhile the other side's prior: both only read the other side's rows.
// A panel of the prior is one long task, so the panels go first and the rows fill in around them.
void BpmfLearner::draw_side(Role role, uint32_t sweep) {
  enum class Draw { kRows, kPrior, kNoise };
  const auto key = [&](Draw draw, size_t part = 0) {
    return stream_key(model_.settings.seed, Purpose::kSampler, sweep, role, draw, part);
  };
  bpmf::Side& side = role == Role::kUsers ? users_ : items_;
  bpmf::Side& other = role == Role::kUsers ? items_ : users_;
  // Until the items have been drawn once, they say nothing of their prior.
  const size_t panels = sweep == 0 && role == Role::kUsers ? 0 : other.prior().panels();
  const bpmf::Turn turn{key(Draw::kRows), noise_precision_, bpmf::average_step(sweep)};

  std::vector<double> squares(side.groups().size());
  std::atomic<size_t> next = 0;
  for_each_index(arena_threads(), [&](size_t /*worker*/) {
    for (size_t task = next++; task < panels + squares.size(); task = next++) {
      if (task < panels) {
        other.draw_prior(static_cast<uint32_t>(task), key(Draw::kPrior, task));
      } else {
        squares[task - panels] = side.draw_rows(side.groups()[task - panels], other, turn);
      }
    }
  });

  Random random(key(Draw::kNoise));
  noise_precision_ = static_cast<float>(
      bpmf::draw_precision(random, static_cast<double>(ratings_.size() + 1),
                           std::accumulate(squares.begin(), squares.end(), 1.0)));
}

void BpmfLearner::average_user_prior(float step) {
  for_each_index(kRowSlices, [&](size_t slice) {
    std::vector<float> influence(layout_.stride());
    const Range range = row_slice(items_.rows(), slice);
    for (uint32_t item = range.first; item < range.last; ++item) {
      users_.prior().copy_influence(item, influence.data());
      user_prior_.blend(item, influence.data(), step);
    }
  });
  user_prior_.blend(items_.rows(), users_.prior().means(), step);
}

void BpmfLearner::align() {
  // Anchors with that much behind them hold the chain still.
  if (warm_ != nullptr && warm_->mostly_absent()) return;
  bpmf::align_averages(users_, items_, user_prior_);
  if (!users_.anchors().empty()) bpmf::align_old_rows(users_, items_, *warm_);
}

void BpmfLearner::publish() {
  const size_t stride = layout_.stride();
  Buffer<float> means = bpmf::sum_over_slices(2 * stride, [&](size_t slice, std::span<float> sums) {
    users_.average().add_rows(row_slice(model_.users.rows(), slice), sums.first(stride));
    items_.average().add_rows(row_slice(model_.items.rows(), slice), sums.last(stride));
  });
  const std::span mean_user = std::span(means).first(stride);
  const std::span mean_item = std::span(means).last(stride);
  for (float& sum : mean_user) sum /= static_cast<float>(model_.users.rows());
  for (float& sum : mean_item) sum /= static_cast<float>(model_.items.rows());
  const bpmf::Translation translation(layout_, bpmf::unit_of(model_.stats), mean_user, mean_item);

  UserPrior& prior = model_.user_prior;
  prior.penalties.resize(layout_.rank + 1);
  prior.means.resize(layout_.rank + 1);
  prior.influences.resize(model_.items.rows() * prior.means.size());
  translation.write_user_prior(user_prior_, users_.prior(), noise_precision_, prior);
  for_each_index(kRowSlices, [&](size_t slice) {
    const Range users = row_slice(model_.users.rows(), slice);
    const Range items = row_slice(model_.items.rows(), slice);
    translation.write_rows(users_.average(), Role::kUsers, users, model_.users);
    translation.write_rows(items_.average(), Role::kItems, items, model_.items);
    translation.write_influences(user_prior_, row_slice(items_.rows(), slice), prior);
  });
}

// Scores one rating in every `spacing`.
double BpmfLearner::training_rmse(uint64_t spacing) const {
  std::vector<ErrorSums> by_stripe(ratings_.users.stripes());
  for_each_index(by_stripe.size(), [&](size_t stripe) {
    ErrorSums sums;
    std::vector<uint32_t> users;
    std::vector<uint32_t> items;
    std::vector<float> truths;
    size_t at = 0;
    for (uint32_t across = 0; across < ratings_.items.stripes(); ++across) {
      const Block block = ratings_.block(static_cast<uint32_t>(stripe), across);
      for (; at < block.size(); at += spacing) {
        users.push_back(block.user(at));
        items.push_back(block.item(at));
        truths.push_back(block.value(at));
      }
      at -= block.size();
    }
    std::vector<float> predictions(truths.size());
    predict(model_, kernels_, users, items, predictions);
    for (size_t n = 0; n < truths.size(); ++n) sums.add(truths[n], predictions[n]);
    by_stripe[stripe] = sums;
  });
  ErrorSums total;
  for (const ErrorSums& sums : by_stripe) total += sums;
  return total.rmse();
}

double BpmfLearner::noise_deviation() const {
  return bpmf::unit_of(model_.stats) / std::sqrt(noise_precision_);
}

std::vector<std::span<std::byte>> BpmfLearner::state() {
  std::vector<std::span<std::byte>> parts{std::as_writable_bytes(std::span(&noise_precision_, 1)),
                                          std::as_writable_bytes(user_prior_.state())};
  for (bpmf::Side* side : {&users_, &items_}) {
    std::ranges::copy(side->state(), std::back_inserter(parts));
  }
  return parts;
}

}  // namespace tilemf
