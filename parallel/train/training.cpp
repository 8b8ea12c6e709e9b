#include "parallel/train/training.h"

#include <algorithm>
#include <atomic>
#include <cassert>
#include <cmath>
#include <numeric>

#include "core/error.h"
#include "core/stopwatch.h"
#include "parallel/learners/bpmf/bpmf_learner.h"
#include "parallel/learners/sgd/ring_learner.h"
#include "parallel/learners/sgd/sgd_learner.h"
#include "parallel/runtime/budget.h"
#include "parallel/runtime/threads.h"
#include "parallel/train/warm_start.h"

namespace tilemf {
namespace {

uint64_t bytes_for_run(const Settings& settings, const Ratings& ratings,
                       const RunOptions& options) {
  const WarmStart* const warm = options.warm_start;
  const IdList& users = warm != nullptr ? warm->user_ids() : *ratings.users.ids;
  const IdList& items = warm != nullptr ? warm->item_ids() : *ratings.items.ids;
  const uint64_t rows = uint64_t{users.size()} + items.size();
  constexpr uint64_t kBesidesFactors = 20;  // a row's bias, count, penalty and id bound
  uint64_t model = factor_bytes(rows, settings.rank) + rows * kBesidesFactors + users.text.size() +
                   items.text.size();
  uint64_t learner = 0;
  if (settings.model == ModelKind::kBpmf) {
    model += uint64_t{items.size()} * (settings.rank + 1) * sizeof(float);
    learner = BpmfLearner::bytes_needed(ratings, settings.rank);
    // Each row of a warm start has an anchor, or is idle and has an average.
    if (warm != nullptr) learner += rows * bpmf::Layout{settings.rank}.stride() * sizeof(float);
  }
  return (options.patience > 0 ? 2 : 1) * model + learner;
}

void require_memory(const Settings& settings, const Ratings& ratings, const RunOptions& options) {
  const uint64_t needed = bytes_for_run(settings, ratings, options);
  if (const uint64_t usable = usable_memory(); needed > usable) {
    throw DataError(
        "training {} at rank {} needs {} MiB of memory, and this process can get {} MiB: lower "
        "--rank{}",
        name_of(settings.model), settings.rank, (needed >> 20) + 1, usable >> 20,
        options.patience > 0 ? ", or drop --patience, which keeps a second model" : "");
  }
}

Model model_of_zeros(const Settings& settings, const Ratings& ratings, const WarmStart* warm) {
  Model model = warm != nullptr ? warm->model_of_zeros(settings) : Model(settings, ratings);
  if (settings.model == ModelKind::kBpmf) {
    const std::vector<float> row(settings.rank + 1);
    model.user_prior = {row, row, std::vector<float>(model.items.rows() * row.size())};
  }
  return model;
}

// The numbers of a model that epochs change.
std::vector<std::span<float>> parameters_of(Model& model) {
  UserPrior& prior = model.user_prior;
  return {model.users.vectors, model.users.biases, model.items.vectors, model.items.biases,
          prior.penalties,     prior.means,        prior.influences};
}

std::unique_ptr<Learner> make_learner(Model& model, const Ratings& ratings, const Kernels& kernels,
                                      const RunOptions& options) {
  if (options.cluster != nullptr) {
    return std::make_unique<RingLearner>(model, ratings, kernels, *options.cluster);
  }
  if (model.settings.model == ModelKind::kBpmf) {
    return std::make_unique<BpmfLearner>(model, ratings, kernels, options.warm_start);
  }
  return std::make_unique<SgdLearner>(model, ratings, kernels);
}

bool is_sound(std::span<const float> values, const Kernels& kernels) {
  std::atomic<bool> sound = true;
  for_each_range(values.size(), size_t{1} << 20, [&](size_t begin, size_t end) {
    if (!(kernels.max_magnitude(values.subspan(begin, end - begin)) <= kMaxParameter))
      sound = false;
  });
  return sound;
}

bool is_sound(const Model& model, const Kernels& kernels) {
  return is_sound(model.users.vectors, kernels) && is_sound(model.users.biases, kernels) &&
         is_sound(model.items.vectors, kernels) && is_sound(model.items.biases, kernels) &&
         is_sound(model.user_prior.means, kernels) &&
         is_sound(model.user_prior.influences, kernels);
}

}  // namespace

Training::Training(const Settings& settings, const Ratings& ratings, const Kernels& kernels,
                   const TestSet* valid, const RunOptions& options)
    : ratings_(ratings), kernels_(kernels), valid_(valid), patience_(options.patience) {
  assert(patience_ == 0 || valid != nullptr);
  require_memory(settings, ratings, options);
  if (patience_ > 0) best_ = model_of_zeros(settings, ratings, options.warm_start);

  const Stopwatch watch;
  model_ = model_of_zeros(settings, ratings, options.warm_start);
  learner_ = make_learner(model_, ratings, kernels, options);
  learner_->start();
  if (options.warm_start != nullptr) {
    options.warm_start->copy_known_rows(model_);
    if (settings.model != ModelKind::kBpmf) anchor_.emplace(*options.warm_start, ratings);
  }
  seconds_ = watch.seconds();
}

bool Training::done() const {
  const size_t epochs = history().size();
  return epochs == model_.settings.epochs || (best_ && epochs - best_->history.size() >= patience_);
}

void Training::step() {
  const Stopwatch watch;
  const auto epoch = static_cast<uint32_t>(history().size());
  const double train_rmse = learner_->run_epoch(epoch);
  if (anchor_) anchor_->hold(model_, epoch);
  seconds_ += epoch_seconds_.emplace_back(watch.seconds());

  EpochErrors& errors = model_.history.emplace_back(EpochErrors{train_rmse, {}});
  if (valid_ != nullptr) errors.valid_rmse = learner_->validate(*valid_, model_, kernels_).rmse();
  if (!std::isfinite(errors.train_rmse + errors.valid_rmse.value_or(0))) diverged();
  keep_if_best();
  if (!done()) return;
  const Stopwatch assembling;
  assemble();
  seconds_ += assembling.seconds();
  check_model();
}

void Training::assemble() {
  learner_->assemble(model_);
  if (best_) learner_->assemble(*best_);
}

void Training::keep_if_best() {
  if (!best_) return;
  std::vector<EpochErrors>& kept = best_->history;
  // A learner may log the last epoch of a finished run anew when that run goes on.
  if (!kept.empty()) kept.back() = history()[kept.size() - 1];
  if (!kept.empty() && history().back().valid_rmse >= kept.back().valid_rmse) return;
  kept.insert(kept.end(), history().begin() + std::ssize(kept), history().end());
  const auto from = parameters_of(model_);
  const auto to = parameters_of(*best_);
  for_each_index(from.size(), [&](size_t at) { std::ranges::copy(from[at], to[at].begin()); });
}

void Training::check_model() const {
  if (!is_sound(model_, kernels_) || (best_ && !is_sound(*best_, kernels_))) diverged();
}

std::vector<std::span<std::byte>> Training::state() {
  std::vector<std::span<float>> numbers = parameters_of(model_);
  if (best_) std::ranges::copy(parameters_of(*best_), std::back_inserter(numbers));
  std::vector<std::span<std::byte>> parts;
  parts.reserve(numbers.size());
  for (const std::span<float> part : numbers) parts.push_back(std::as_writable_bytes(part));
  std::ranges::copy(learner_->state(), std::back_inserter(parts));
  return parts;
}

void Training::restore(std::vector<EpochErrors> history, std::vector<double> epoch_seconds) {
  assert(!history.empty() && history.size() <= model_.settings.epochs);
  if (best_) {
    const auto best = std::ranges::min_element(history, {}, &EpochErrors::valid_rmse);
    best_->history.assign(history.begin(), best + 1);
  }
  model_.history = std::move(history);
  epoch_seconds_ = std::move(epoch_seconds);
  seconds_ = std::accumulate(epoch_seconds_.begin(), epoch_seconds_.end(), seconds_);
  check_model();
}

void Training::diverged() const {
  const Settings& settings = model_.settings;
  std::string remedy = fmt::format("--lr {:.2g}", settings.lr / 10);
  // A bias that several ratings move at once overshoots from about here.
  if (settings.bias_lr > 0.2 && settings.bias_lr != settings.lr) remedy += " --bias-lr 0.02";
  if (settings.lr * settings.rank * settings.init_scale * settings.init_scale > 1) {
    remedy += ", or a smaller --init-scale";
  }
  throw Diverged(
      "training diverged in epoch {}: try a smaller step, such as {}, and check that the ratings' "
      "range, {} to {}, is right",
      model_.history.size(), remedy, model_.stats.min, model_.stats.max);
}

}  // namespace tilemf
