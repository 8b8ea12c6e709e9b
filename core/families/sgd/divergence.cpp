#include <algorithm>
#include <cmath>

#include "core/families/sgd/family.h"
#include "core/model/settings.h"

namespace tilemf::sgd {
namespace {

// The kernel may take eight steps on one bias from the same error, which overshoots from here.
constexpr double kStableBiasRate = 1.0 / 8;

// A generous estimate of the error before the first step.
double error_at_start(const Settings& settings, const RatingStats& stats) {
  const double centre = form_of(settings).adds_mean ? stats.mean : 0;
  // |p.q| <= |p| |q|, which is about rank * init_scale^2. A short row may be well above its mean.
  constexpr double kSpareFactors = 10;
  const double product = (settings.rank + kSpareFactors) * std::pow(settings.init_scale, 2);
  return std::max(stats.max - centre, centre - stats.min) + product;
}

}  // namespace

// An error far above the mean's is no sign by itself: mf starts there, and so do large random rows
// and old models. It must also be far above the least that the run has had.
bool has_blown_up(const History& history, const Settings& settings, const RatingStats& stats) {
  // Their steps are bounded, and their RMSE is not what they lower.
  if (settings.loss == Loss::kCrossEntropy || settings.loss == Loss::kPoisson) return false;
  constexpr double kFar = 2;
  const auto error_of = [](const Scores& epoch) { return epoch.train.front().value; };
  const double least =
      std::min(error_of(std::ranges::min(history, {}, error_of)), error_at_start(settings, stats));
  return error_of(history.back()) > kFar * std::max(least, spread_of(stats));
}

std::optional<Settings> safer_settings(Settings diverged, const Ratings& ratings) {
  // The rule seldom errs by much, and halving then costs the least accuracy. Beyond a few halvings,
  // the cause is one that it cannot see, such as an old model of another scale.
  constexpr double kNearMiss = 6;
  constexpr double kLeastRate = 1e-30;  // the kernels hold it in a float
  const bool is_near = diverged.lr * kNearMiss > default_learning_rate(diverged, ratings);
  // Such biases overshoot whatever the factors do.
  const bool is_futile = diverged.bias_lr > kStableBiasRate;
  if (diverged.lr < kLeastRate || (!is_near && is_futile)) return std::nullopt;
  diverged.lr = rounded(diverged.lr / (is_near ? 2 : 10));
  // The rule for 16 bits held for the higher rate.
  if (diverged.precision == Precision::kAuto) diverged.precision = Precision::kFloat32;
  return diverged;
}

std::string remedy_for_divergence(const Settings& settings, const Ratings& ratings) {
  const double usual = default_learning_rate(settings, ratings);
  // Unless the biases have a rate of their own, they take that of the factors.
  const bool blames_biases = settings.bias_lr > kStableBiasRate && settings.bias_lr != settings.lr;
  const std::string for_biases = option("bias_lr", kBiasLearningRate);
  if (blames_biases && settings.lr <= usual)
    return "try a lower learning rate for the biases, such as " + for_biases;
  // A rate that the user gives gets no second try, so this avoids the high ones of short runs.
  Settings full_run = settings;
  full_run.epochs = std::max(settings.epochs, kFullEpochs);
  const double lr =
      std::min({rounded(settings.lr / 2), usual, default_learning_rate(full_run, ratings)});
  std::string remedy = "try a lower learning rate, such as " + option("lr", lr);
  if (blames_biases || (form_of(settings).has_biases && lr > kStableBiasRate))
    remedy += ' ' + for_biases;
  remedy += ", or leave it out";
  const double squared_length = settings.rank * settings.init_scale * settings.init_scale;
  if (settings.lr * squared_length > 1 && squared_length > spread_of(ratings.stats)) {
    remedy += ", or give a smaller " + option("init_scale");
  }
  return remedy;
}

}  // namespace tilemf::sgd
