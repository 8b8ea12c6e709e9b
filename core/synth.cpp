#include "core/synth.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/error.h"
#include "core/limits.h"
#include "core/random.h"

namespace tilemf {
namespace {

// ML-25M's median item and its largest user and item lie between those of its neighbours.
constexpr SynthShape kShapes[] = {{"ml-1m", 1'000'209, 6'040, 3'706, 96, 2'314, 124, 3'428, 1.0F},
                                  {"ml-10m", 10'000'054, 69'878, 10'677, 69, 7'359, 135, 34'864},
                                  {"ml-20m", 20'000'263, 138'493, 26'744, 68, 9'254, 18, 67'310},
                                  {"ml-25m", 25'000'095, 162'541, 59'047, 71, 19'000, 8, 82'000},
                                  {"ml-32m", 32'000'204, 200'948, 84'432, 73, 33'332, 5, 102'929}};

constexpr double kFewestPerUser = 20;
enum Stream { kUserOrder, kItemOrder, kTastes, kPicks, kNoise };

// Nearly normal, from the sum of four uniform numbers. Integer arithmetic makes it the same on
// every machine.
float bell(Random& random) {
  const uint64_t bits = random.bits();
  const uint64_t sum =
      (bits & 0xFFFF) + (bits >> 16 & 0xFFFF) + (bits >> 32 & 0xFFFF) + (bits >> 48);
  return (static_cast<float>(sum) - 131070) / 37837;
}

// The x in [low, high] at which an increasing function reaches `target`.
template <class Function>
double solve(double low, double high, double target, Function function) {
  for (int step = 0; step < 24; ++step) {
    const double middle = (low + high) / 2;
    (function(middle) < target ? low : high) = middle;
  }
  return low;
}

// Falling counts that add up to `total`. They are log-normal above `least`, with the given median,
// and bend towards `most` at the top.
std::vector<uint32_t> skewed_counts(uint32_t rows, uint64_t total, double least, double median,
                                    double most, uint32_t limit) {
  std::vector<double> quantiles(rows);  // of the standard normal, by Tukey's approximation
  for (uint32_t row = 0; row < rows; ++row) {
    const double below = (rows - row - 0.5) / rows;
    quantiles[row] = 4.91 * (std::pow(below, 0.14) - std::pow(1 - below, 0.14));
  }
  const auto count = [&](uint32_t row, double width) {
    const double raw = (median - least) * std::exp(width * quantiles[row]) + 1e-9;
    const double top = (median - least) * std::exp(width * quantiles[0]) + 1e-9;
    const double bend = std::max(0.0, 1 / std::max(most - least, 1.0) - 1 / top);
    return least + 1 / (1 / raw + bend);
  };
  const double width = solve(0, 8, static_cast<double>(total), [&](double tried) {
    double sum = 0;
    for (uint32_t row = 0; row < rows; ++row) sum += std::round(count(row, tried));
    return sum;
  });

  std::vector<uint32_t> counts(rows);
  uint64_t sum = 0;
  for (uint32_t row = 0; row < rows; ++row) {
    counts[row] =
        static_cast<uint32_t>(std::clamp<double>(std::round(count(row, width)), 1, limit));
    sum += counts[row];
  }
  for (uint32_t row = 0; sum != total; row = (row + 1) % rows) {
    const int change = sum < total ? int{counts[row] < limit} : -int{counts[row] > 1};
    counts[row] += change;
    sum += change;
  }
  return counts;
}

// A user cannot rate an item twice, so popular items have to be drawn more often than their share.
// If a user makes t draws, they hold an item of weight w with probability 1 - exp(-w t). This fits
// w to the items' counts and t to the users', on samples of each.
std::vector<double> draw_weights(std::span<const uint32_t> item_counts,
                                 std::span<const uint32_t> user_counts) {
  constexpr size_t kSamples = 128;
  std::vector<double> weights(item_counts.begin(), item_counts.end());
  for (int round = 0; round < 4; ++round) {
    std::array<double, kSamples> draws{};
    const size_t item_step = 1 + weights.size() / 4096;
    const double total = std::reduce(weights.begin(), weights.end());
    for (size_t sample = 0; sample < kSamples; ++sample) {
      const double wanted = user_counts[(2 * sample + 1) * user_counts.size() / (2 * kSamples)];
      draws[sample] = solve(0, 64 * wanted, wanted, [&](double tried) {
        double held = 0;
        for (size_t item = item_step / 2; item < weights.size(); item += item_step) {
          held -= std::expm1(-weights[item] / total * tried);
        }
        return held * static_cast<double>(item_step);
      });
    }
    double correction = 1;
    for (size_t item = 0; item < weights.size(); ++item) {
      if (item == 0 || item_counts[item] != item_counts[item - 1]) {
        double share = 0;
        for (const double t : draws) share -= std::expm1(-weights[item] / total * t) / kSamples;
        correction = item_counts[item] / (share * static_cast<double>(user_counts.size()));
      }
      weights[item] *= correction;
    }
  }
  return weights;
}

}  // namespace

std::span<const SynthShape> movielens_shapes() { return kShapes; }

SynthShape custom_shape(uint32_t users, uint32_t items, uint64_t ratings) {
  if (users < 1 || items < 1 || users > kMaxRows || items > kMaxRows) {
    throw UsageError("{} {}: give 1 to {} of each", option("users", users), option("items", items),
                     kMaxRows);
  }
  const uint64_t fewest = std::max(users, items);
  const uint64_t most = std::min(uint64_t{users} * items, kMaxRatings);
  if (ratings < fewest || ratings > most) {
    throw UsageError("{}: {} users and {} items can have {} to {} ratings",
                     option("ratings", ratings), users, items, fewest, most);
  }
  const double per_user = static_cast<double>(ratings) / users;
  const double per_item = static_cast<double>(ratings) / items;
  return {.name = "custom",
          .ratings = ratings,
          .users = users,
          .items = items,
          .user_median = std::max(1.0, per_user / 2),
          .user_max = std::max(items / 3.0, (per_user + items) / 2 * (per_user > items / 8.0)),
          .item_median = std::max(1.0, per_item / 8),
          .item_max = (per_item + users) / 2};
}

Synthesizer::Synthesizer(const SynthShape& shape, uint64_t seed)
    : shape_(shape),
      seed_(seed),
      user_counts_(skewed_counts(shape.users, shape.ratings,
                                 std::min(kFewestPerUser, std::ceil(shape.user_median / 3)),
                                 shape.user_median, shape.user_max, shape.items)),
      user_starts_(shape.users),
      item_by_popularity_(shape.items) {
  // Each item gets one rating for certain; see pick_items.
  const std::vector<double> weights = draw_weights(
      skewed_counts(shape.items, shape.ratings, 1, shape.item_median, shape.item_max, shape.users),
      user_counts_);

  Random(stream_key(seed, Purpose::kSynth, kUserOrder)).shuffle(std::span(user_counts_));
  std::exclusive_scan(user_counts_.begin(), user_counts_.end(), user_starts_.begin(), uint64_t{0});
  std::iota(item_by_popularity_.begin(), item_by_popularity_.end(), 0);
  Random(stream_key(seed, Purpose::kSynth, kItemOrder)).shuffle(std::span(item_by_popularity_));

  const double urn_size = std::clamp(64.0 * shape.items, 0x1p16, 0x1p26);
  const double per_weight = urn_size / std::reduce(weights.begin(), weights.end());
  double filled = 0;
  for (uint32_t place = 0; place < shape.items; ++place) {
    filled += weights[place] * per_weight;
    urn_.resize(static_cast<size_t>(filled), item_by_popularity_[place]);
    item_tastes_.push_back(draw_taste(false, place));
  }
}

Synthesizer::Taste Synthesizer::draw_taste(bool is_user, uint32_t row) const {
  Random random(stream_key(seed_, Purpose::kSynth, kTastes, is_user, row));
  Taste taste;
  // As in real ratings, a few factors explain most, and each bias about as much as all of them.
  for (size_t k = 0; k < kRank; ++k) {
    taste[k] = 0.52F * bell(random) / std::sqrt(std::sqrt(static_cast<float>(k + 1)));
  }
  taste[kRank] = 0.42F * bell(random);
  return taste;
}

void Synthesizer::pick_items(uint32_t user, std::vector<bool>& taken,
                             std::vector<uint32_t>& picks) const {
  const uint32_t count = user_counts_[user];
  const auto take = [&](uint32_t item) {
    if (!taken[item]) picks.push_back(item);
    taken[item] = true;
  };
  picks.clear();
  // Every item owns one evenly spaced place in the whole sequence of ratings, so none goes unrated.
  const uint64_t spacing = shape_.ratings / shape_.items;
  const uint64_t start = user_starts_[user];
  for (uint64_t item = (start + spacing - 1) / spacing;
       item < shape_.items && item * spacing < start + count; ++item) {
    take(static_cast<uint32_t>(item));
  }
  Random random(stream_key(seed_, Purpose::kSynth, kPicks, user));
  for (uint64_t tries = 64 * uint64_t{count}; picks.size() < count && tries > 0; --tries) {
    take(urn_[random.below(static_cast<uint32_t>(urn_.size()))]);
  }
  // A user who rates nearly everything would wait too long for the rarest items.
  for (size_t place = 0; picks.size() < count; ++place) take(item_by_popularity_[place]);

  for (const uint32_t item : picks) taken[item] = false;
  std::ranges::sort(picks);
}

EventReader Synthesizer::reader() const {
  constexpr float kMean = 3.56F;
  constexpr float kNoiseDeviation = 0.72F;
  constexpr int64_t kFirstTime = 820'454'400;  // 1996, and 24 years on
  constexpr uint32_t kTimeSpan = 757'000'000;
  return [this, taken = std::vector<bool>(shape_.items), picks = std::vector<uint32_t>(),
          out = std::vector<Event>()](uint32_t user) mutable {
    out.clear();
    pick_items(user, taken, picks);
    const Taste p = draw_taste(true, user);
    Random random(stream_key(seed_, Purpose::kSynth, kNoise, user));
    const uint32_t joined = random.below(kTimeSpan);
    for (const uint32_t item : picks) {
      const Taste& q = item_tastes_[item];
      const float exact =
          std::inner_product(p.begin(), p.begin() + kRank, q.begin(), kMean + p[kRank] + q[kRank]) +
          kNoiseDeviation * bell(random);
      const float stars = std::round(exact / shape_.star_step) * shape_.star_step;
      out.push_back({.user = user,
                     .item = item,
                     .value = std::clamp(stars, shape_.star_step, 5.0F),
                     .time = kFirstTime + joined + random.below((kTimeSpan - joined) / 8 + 1)});
    }
    return std::span(out);
  };
}

}  // namespace tilemf
