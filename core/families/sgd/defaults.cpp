// The rules that choose omitted settings. docs/models.md explains them.
#include <algorithm>
#include <cmath>

#include "core/families/family.h"
#include "core/families/sgd/family.h"
#include "core/kernels/int16/kernels.h"
#include "core/model/search.h"
#include "core/model/settings.h"

namespace tilemf::sgd {
namespace {

// The factors in one model's rule. bench/fit_defaults.py reads them here, and fits them again.
struct Fitted {
  double lr;
  double pace_power;
  double reg;
  double init_scale;
};
constexpr Fitted kBiased{.lr = 0.05, .pace_power = 1, .reg = 0.33, .init_scale = 0.04};
constexpr Fitted kMf{.lr = 0.12, .pace_power = 2.0 / 3, .reg = 0.29, .init_scale = 0.02};
constexpr Fitted kPmf{.lr = 0.03, .pace_power = 0.5, .reg = 0.5, .init_scale = 0.005};
constexpr Fitted kLogistic{.lr = 0.53, .pace_power = 0.25, .reg = 0.024, .init_scale = 0.0025};

// Rows with few ratings get few steps, which must be longer. The pace says by how much.
constexpr double kPacePerSparseness = 4;
constexpr double kLeastPace = 0.25;
constexpr double kMostPace = 2;

// Factors that carry the mean, as those of mf do, take at least this long to settle.
constexpr uint32_t kEpochsToSettle = 20;

// The rules are for squared error. Under a likelihood, they get the ratings' mean and spread on the
// scale of the sum that predicts them.
Ratings as_sums(Ratings ratings, Loss loss) {
  if (loss == Loss::kSquared || loss == Loss::kAbsolute) return ratings;
  RatingStats& stats = ratings.stats;
  const double scaled = stats.deviation * loss_scale(loss, stats);
  stats.mean = loss == Loss::kPoisson ? 0 : sum_for_mean(loss, stats);
  // Counts spread as a log-normal distribution does. Equal values still need a unit.
  constexpr double kLeastSpread = 0.25;
  stats.deviation = std::max(
      kLeastSpread, loss == Loss::kPoisson ? std::sqrt(std::log1p(scaled * scaled)) : scaled);
  stats.min = static_cast<float>(stats.mean - 2 * stats.deviation);
  stats.max = static_cast<float>(stats.mean + 2 * stats.deviation);
  return ratings;
}

// Factors on the rules for plain squared error.
struct Correction {
  double lr = 1;
  double reg = 1;
};

Correction correction_for(const Settings& settings) {
  const SgdForm form = form_of(settings);
  // Without the mean to carry, factors that cannot go below 0 are slow to leave it.
  if (settings.non_negative && form.adds_mean) return {.lr = 2, .reg = 0.5};
  if (settings.loss == Loss::kSquared) return {};
  // The steps of these losses stay long near the optimum, so they overfit sooner. The high rate of
  // mf is for carrying a mean, which only the absolute loss has to.
  if (form.adds_mean) return {.lr = 0.7};
  return {.lr = settings.loss == Loss::kAbsolute ? 1 : 0.4};
}

struct Rule {
  double lr;
  double reg;
  double init_scale;
};

Rule rule_for(const Settings& settings, const Ratings& ratings) {
  const RatingStats& stats = ratings.stats;
  const double spread = spread_of(stats);
  const double pace = std::clamp(kPacePerSparseness * sparseness(ratings), kLeastPace, kMostPace);
  // `size` is that of the products p.q, and `edge` that of the noise which the penalty keeps out.
  const auto rule = [&](const Fitted& fitted, double size, double edge, double start_size) {
    const Correction own = correction_for(settings);
    return Rule{own.lr * fitted.lr * std::pow(pace, fitted.pace_power) / size,
                own.reg * fitted.reg * edge,
                fitted.init_scale * std::sqrt(start_size / std::sqrt(settings.rank))};
  };
  const double shared_edge = spread * sparseness(ratings);
  if (form_of(settings).has_biases) return rule(kBiased, spread, shared_edge, spread);
  // Without a mean term the factors carry the mean, and their length limits the step.
  if (!form_of(settings).adds_mean)
    return rule(kMf, std::hypot(stats.mean, spread), shared_edge, spread);
  if (settings.link == Link::kIdentity)
    return rule(kPmf, spread, spread * noise_edge(ratings), spread);
  // The spread in units of p.q, near the curve's middle.
  const double rise = curve_of(settings.link).slope(0) * (stats.max - stats.min);
  const double logits = rise > 0 ? spread / rise : 1;
  return rule(kLogistic, logits, logits * noise_edge(ratings), logits);
}

// How many rows share a side's ratings, if each counts by its size (the inverse Simpson index).
double effective_rows(const Axis& axis) {
  // These sums are in integers, so that no CPU can fuse them with the product.
  uint64_t total = 0;
  __uint128_t squares = 0;
  for (const uint64_t count : axis.counts) {
    total += count;
    squares += __uint128_t{count} * count;
  }
  return static_cast<double>(total) * static_cast<double>(total) / static_cast<double>(squares);
}

// How many times as many rows share the ratings on one side as on the other.
double imbalance(const Ratings& ratings) {
  const double ratio = effective_rows(ratings.users) / effective_rows(ratings.items);
  return std::max(ratio, 1 / ratio);
}

// The factors of mf must grow from their start until they carry the mean. Where a few rows hold all
// the ratings, only those would grow, and their length would then turn the others' steps to noise.
bool must_start_at_mean(const Settings& settings, const Ratings& ratings) {
  constexpr double kMostImbalance = 100;
  return !form_of(settings).adds_mean && ratings.stats.mean > spread_of(ratings.stats) &&
         imbalance(ratings) > kMostImbalance;
}

// The share of its stripe that the busiest user has rated.
double crowding(const Ratings& ratings) {
  const double busiest = std::ranges::max(ratings.users.counts);
  return std::min(1.0, busiest * ratings.users.stripes() / static_cast<double>(ratings.size()));
}

// The share of a prior in a step, for the row of a typical rating on the side with shorter rows.
double penalty_per_step(const Settings& settings, const Ratings& ratings) {
  if (!form_of(settings).regularizes_rows) return settings.item_reg;
  const auto share = [&](double prior, const Axis& axis) {
    double squares = 0;
    for (const double count : axis.counts) squares += count * count;
    return prior * static_cast<double>(ratings.size()) / squares;
  };
  return std::max(share(settings.user_reg, ratings.users), share(settings.item_reg, ratings.items));
}

// A step adds (lr s)^2 of a row's squared length in noise, and the penalty takes 2 lr reg away.
// What is left piles up in every factor, until the row overshoots.
double longest_quiet_step(const Settings& settings, const Ratings& ratings) {
  constexpr double kBearableNoise = 0.8;
  const double spread = spread_of(ratings.stats);
  const double penalty = penalty_per_step(settings, ratings) / spread;
  return (penalty + std::hypot(penalty, kBearableNoise / std::sqrt(settings.rank))) / spread;
}

// How many steps from one error a row may take at once: some in any fan, and more for a user who
// fills a stripe. Under mf, a busy user's row also grows long, to carry the mean for rare items.
double steps_at_once(const Settings& settings, const Ratings& ratings) {
  constexpr double kInFans = 6;
  constexpr double kInFullStripe = 8;
  constexpr double kRootsPerStep = 12;
  const double steps = kInFans + kInFullStripe * crowding(ratings);
  if (form_of(settings).adds_mean) return steps;
  const double for_length = std::sqrt(std::ranges::max(ratings.users.counts)) / kRootsPerStep;
  return std::clamp(for_length, steps, kInFans + kInFullStripe);
}

// A prior counts once a row, so it hardly holds a busy one. That row grows with those of its
// partners that have little else to fit. This estimates them, where one of n ratings counts 1 / n.
double devoted_partners(const Axis& busy, const Axis& partners) {
  double shares = 0;
  for (const double count : partners.counts) shares += 1 / count;
  return std::ranges::max(busy.counts) * shares / partners.rows();
}

// The cube root follows the rates at which items of 3,000 to 90,000 such users diverge, in runs of
// 4 to 60 epochs. Without decay, the rate must not depend on the run's length.
double longest_step_under_prior(const Settings& settings, const Ratings& ratings) {
  constexpr double kStepAtOneVisit = 3.5;
  const double epochs = settings.lr_decay == Decay::kNone ? 2 * kFullEpochs : settings.epochs;
  const double partners = std::max(devoted_partners(ratings.users, ratings.items),
                                   devoted_partners(ratings.items, ratings.users));
  return kStepAtOneVisit / (spread_of(ratings.stats) * std::cbrt(partners * epochs));
}

// The squared length of a row at the start, or once it fits a usual rating if that is greater.
double squared_row_length(const Settings& settings, const RatingStats& stats) {
  const double usual = std::hypot(form_of(settings).adds_mean ? 0 : stats.mean, spread_of(stats));
  const double at_start = settings.rank * settings.init_scale * settings.init_scale /
                          (settings.init == Init::kUniform ? 3 : 1);
  return std::max(usual, at_start);
}

// A step overshoots near the inverse of a row's squared length, and two rows grow until their
// product is the rating that they fit. An outlier overshoots alone. Usual ratings do so together,
// where the kernel takes several steps on one row at once.
double longest_stable_step(const Settings& settings, const Ratings& ratings) {
  constexpr double kUnderBoundedLink = 3;
  constexpr double kOutlierMargin = 2.5;
  if (is_bounded(settings.link)) return kUnderBoundedLink;
  const RatingStats& stats = ratings.stats;
  const double centre = !form_of(settings).adds_mean ? 0 : stats.mean;
  const double outlier = std::max(stats.max - centre, centre - stats.min);
  const double steepest =
      std::max(kOutlierMargin * outlier,
               steps_at_once(settings, ratings) * squared_row_length(settings, stats));
  const double step = std::min(1 / steepest, longest_quiet_step(settings, ratings));
  return form_of(settings).regularizes_rows
             ? std::min(step, longest_step_under_prior(settings, ratings))
             : step;
}

// A run of fewer epochs than a full one needs a higher learning rate. Where rows have many ratings
// it needs less than in proportion, because a full run is then longer than it has to be.
double speedup_of(double epochs) { return std::pow(kFullEpochs / epochs, 0.75); }

// The fewest epochs that are about as accurate as a full run. A row takes a step for each of its
// ratings, so the epochs that it needs grow with the sparseness, as the rule's learning rate does.
uint32_t enough_epochs(Settings settings, const Ratings& ratings) {
  constexpr double kEpochsPerSparseness = 64;
  constexpr double kFewestEpochs = 8;
  // A run of this many SGD steps takes a fraction of a second, so no run is shortened below it.
  constexpr double kCheapSteps = 1 << 26;
  const SgdForm form = form_of(settings);
  if (!form.is_plain || is_bounded(form.link) || settings.lr_decay == Decay::kNone) {
    return kFullEpochs;
  }
  const double to_learn = std::max(kFewestEpochs, kEpochsPerSparseness * sparseness(ratings)) *
                          (form.adds_mean ? 1 : kEpochsToSettle / kFewestEpochs);
  const double cheap = kCheapSteps / static_cast<double>(ratings.size());
  settings.epochs =
      static_cast<uint32_t>(std::ceil(std::min<double>(std::max(to_learn, cheap), kFullEpochs)));
  // The higher learning rate of the shorter run must be stable, with the penalty left aside.
  settings.user_reg = settings.item_reg = 0;
  const double lr = rule_for(settings, ratings).lr;
  while (settings.epochs < kFullEpochs &&
         lr * speedup_of(settings.epochs) > longest_stable_step(settings, ratings)) {
    ++settings.epochs;
  }
  return settings.epochs;
}

// The rule's settings, adjusted for a run of `epochs`. That is the run's own length, kept between
// enough_epochs() and the length of a full run.
struct LengthPlan {
  Rule rule;
  double epochs;
};

LengthPlan plan_for(const Settings& settings, const Ratings& ratings) {
  Rule rule = rule_for(settings, ratings);
  const double epochs = std::clamp(settings.epochs, enough_epochs(settings, ratings), kFullEpochs);
  rule.lr *= speedup_of(epochs);
  // Stopping sooner regularizes too. A prior hardly holds the busy rows at any length, so it stays.
  if (!form_of(settings).regularizes_rows) rule.reg *= std::pow(epochs / kFullEpochs, 1.0 / 6);
  return {rule, epochs};
}

// Scales the learning rate so that its product with the epochs is the plan's. A rate that does not
// decay stays as it is, so that such a run can be made longer when it is resumed.
double step_for_length(const LengthPlan& plan, const Settings& settings, const Ratings& ratings) {
  constexpr double kLeastSpeedup = 1.0 / 3;
  const double speedup = settings.lr_decay == Decay::kNone
                             ? 1
                             : std::max(plan.epochs / settings.epochs, kLeastSpeedup);
  return std::min(plan.rule.lr * speedup, longest_stable_step(settings, ratings));
}

// A very short run stops before it can overfit, and the full penalty would only slow it down.
double penalty_for_length(const LengthPlan& plan, const Settings& settings) {
  constexpr double kEpochsToOverfit = 10;
  if (settings.lr_decay == Decay::kNone) return plan.rule.reg;
  return plan.rule.reg *
         std::min(1.0, std::sqrt(settings.epochs / std::min(kEpochsToOverfit, plan.epochs)));
}

// Whether the user has set something whose effect depends on the run's length. Such values were
// likely chosen for a full run, or for ratings with little noise, which need one.
bool gives_steps_or_penalties(const ModelOptions& options) {
  return options.lr || options.bias_lr || options.init || options.init_scale ||
         !SearchAxes(options).reg;
}

// L = sigma^2 / sigma_row^2. What is omitted keeps the value that the rule implies.
double prior_penalty(const ModelOptions& options, const std::optional<double>& sigma_row,
                     double by_rule, double noise) {
  if (!options.sigma && !sigma_row) return rounded(by_rule);
  const double ratio =
      options.sigma.value_or(noise) / sigma_row.value_or(noise / std::sqrt(by_rule));
  return ratio * ratio;
}

// Whether 16-bit rows are as accurate as floats, as far as can be told before the run.
bool suits_int16(const Settings& settings, const LengthPlan& plan, const Ratings& ratings) {
  const RatingStats& stats = ratings.stats;
  const Rule& rule = plan.rule;
  const SgdForm form = form_of(settings);
  if (is_bounded(form.link) || !form.is_plain) return false;
  // int16 regularizes in lumps, whose noise fades only as the learning rate falls to 0.
  if (settings.lr_decay == Decay::kNone) return false;
  // Factors that carry the mean magnify that noise, most of all where they are few.
  constexpr uint32_t kLeastMfRank = 16;
  if (!form.adds_mean && (settings.epochs < kEpochsToSettle || settings.rank < kLeastMfRank)) {
    return false;
  }
  // Strong regularization shrinks the start until its updates round to 0, and it never grows.
  constexpr double kMostRegularization = 1.5;
  if (std::max(settings.user_reg, settings.item_reg) > kMostRegularization * rule.reg) return false;
  // With few factors, pmf has several local minima, and rounding can tip it into another.
  constexpr uint32_t kLeastPmfRank = 32;
  if (form.regularizes_rows && settings.rank < kLeastPmfRank) return false;
  if (int16_widening(settings, ratings) > kMostInt16Widening) return false;
  // Rounding would keep a smaller start from growing, and distort a smaller rate.
  constexpr double kLeastBiasRate = 0.001;
  if (settings.init_scale < rounded(rule.init_scale)) return false;
  if (form.has_biases && settings.bias_lr < kLeastBiasRate) return false;

  // An update below half of the last bit is lost. This is the size in last bits of a typical one,
  // lr e q, where e and p.q are of the ratings' spread. Heavy tails make it small.
  const double spread = spread_of(stats);
  const double factor = std::sqrt(spread / std::sqrt(settings.rank) / int16_unit(settings, stats));
  const double update = std::ldexp(settings.lr * spread * factor, int16::kFactorBits);
  // A run that stops short of converging feels each lost update more.
  constexpr double kShareToConverge = 0.75;
  constexpr double kLeastUpdate = 55;
  constexpr double kLeastUpdateInShortRun = 100;
  const bool converges = settings.lr * settings.epochs >= kShareToConverge * rule.lr * plan.epochs;
  return update >= (converges ? kLeastUpdate : kLeastUpdateInShortRun);
}

}  // namespace

// The rules hold for ratings of spread 1, and are carried to other scales by this unit.
double spread_of(const RatingStats& stats) {
  constexpr double kSmallest = 1e-15;  // a step of 1 / spread has to fit a float
  if (stats.deviation > kSmallest) return stats.deviation;
  return std::max(1.0, std::abs(stats.mean));
}

double int16_unit(const Settings& settings, const RatingStats& stats) {
  const double offset = form_of(settings).adds_mean ? stats.mean : 0;
  const double span = std::max<double>(stats.max, offset) - std::min<double>(stats.min, offset);
  // Fewer factors are each larger. Errors need a third of the span at any rank.
  constexpr double kShareAtRankOne = 4.5;
  constexpr double kLeastShare = 1.0 / 3;
  constexpr double kMostShare = 2;
  const double share =
      std::clamp(kShareAtRankOne / std::sqrt(settings.rank), kLeastShare, kMostShare);
  return rounded(share * std::max(span, spread_of(stats)));
}

// A prior gives both sides the same sum of squared factors. The factors of the side with fewer rows
// therefore grow by the fourth root of the imbalance, and a product's unit by its square root.
double int16_widening(const Settings& settings, const Ratings& ratings) {
  if (!form_of(settings).regularizes_rows) return 1;
  return std::max(1.0, 0.8 * std::sqrt(imbalance(ratings)));
}

double curvature_of(const Settings& settings, const Ratings& given) {
  if (is_bounded(settings.link)) {
    // Scores lie within a few units of the curve's middle, where it is steepest.
    const double slope = curve_of(settings.link).slope(0);
    return slope * slope;
  }
  // Rows that carry the mean or start uniform are nearly parallel, and the busiest grow longer than
  // the rest, so their curvature is higher. Other rows spread it over several directions.
  const bool are_aligned = !form_of(settings).adds_mean || settings.init == Init::kUniform;
  return squared_row_length(settings, as_sums(given, settings.loss).stats) *
         (are_aligned ? 1.5 : 0.5);
}

double default_learning_rate(const Settings& settings, const Ratings& given) {
  const Ratings ratings = as_sums(given, settings.loss);
  return rounded(step_for_length(plan_for(settings, ratings), settings, ratings));
}

Settings apply_rules(Settings settings, const ModelOptions& options, const Ratings& given) {
  const Ratings ratings = as_sums(given, settings.loss);
  const double spread = spread_of(ratings.stats);
  settings.init_scale = options.init_scale.value_or(
      settings.init == Init::kUniform ? 1 : rounded(rule_for(settings, ratings).init_scale));
  if (!options.init && !options.init_scale && must_start_at_mean(settings, ratings)) {
    settings.init = Init::kUniform;
    settings.init_scale = rounded(2 * std::sqrt(ratings.stats.mean / settings.rank));
  }
  if (!options.epochs && !gives_steps_or_penalties(options)) {
    settings.epochs = enough_epochs(settings, ratings);
  }
  const LengthPlan plan = plan_for(settings, ratings);

  const double range = ratings.stats.max - ratings.stats.min;
  constexpr double kNoiseInSpread = 0.8;
  const double noise =
      kNoiseInSpread * (is_bounded(settings.link) && range > 0 ? spread / range : spread);
  const double penalty = penalty_for_length(plan, settings);
  settings.user_reg = options.user_reg.value_or(
      options.reg.value_or(prior_penalty(options, options.sigma_user, penalty, noise)));
  settings.item_reg = options.item_reg.value_or(
      options.reg.value_or(prior_penalty(options, options.sigma_item, penalty, noise)));
  settings.lr = options.lr.value_or(default_learning_rate(settings, given));

  if (form_of(settings).has_biases) {
    settings.bias_lr = options.bias_lr.value_or(options.lr.value_or(kBiasLearningRate));
    settings.bias_reg = options.bias_reg.value_or(options.reg.value_or(kBiasRegularization));
  }
  settings.precision = options.precision.value_or(Precision::kAuto);
  if (settings.precision == Precision::kAuto && !suits_int16(settings, plan, ratings)) {
    settings.precision = Precision::kFloat32;
  }
  return settings;
}

}  // namespace tilemf::sgd
