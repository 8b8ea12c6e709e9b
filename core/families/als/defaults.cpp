// The rules that choose omitted settings. docs/ranking.md explains them.
#include "core/families/als/defaults.h"

#include <algorithm>
#include <cmath>

#include "core/families/noise_edge.h"
#include "core/model/rounded.h"

namespace tilemf::als {
namespace {

constexpr uint32_t kEpochs = 8;
// All pairs together weigh this many times as much as the observed ones, up to a ceiling.
constexpr double kUnobservedPerDensity = 12;
constexpr double kMostUnobserved = 0.7;
// A typical row's penalty, as a share of the noise edge.
constexpr double kPenaltyPerEdge = 0.27;

// A higher rank nearly always gains, so the rule asks what the data can fill and what is cheap.
uint32_t default_rank(const Ratings& ratings) {
  constexpr double kPerFourthRootOfCells = 3;
  constexpr double kPerPairOfRow = 48;
  constexpr double kMostPairsTimesRank = 1ULL << 32;
  constexpr double kMostFactors = 1 << 27;
  constexpr double kLeast = 32;
  constexpr double kMost = 512;
  const auto pairs = static_cast<double>(ratings.size());
  const double users = ratings.users.rows();
  const double items = ratings.items.rows();
  const double rank = std::min({kPerFourthRootOfCells * std::pow(users * items, 0.25),
                                kPerPairOfRow * pairs / (users + items),
                                kMostPairsTimesRank / pairs, kMostFactors / (users + items)});
  // The dense products work on 64 factors at a time.
  return static_cast<uint32_t>(std::clamp(std::floor(rank / 64) * 64, kLeast, kMost));
}

double default_unobserved_weight(const Ratings& ratings) {
  const double weight = kUnobservedPerDensity * static_cast<double>(ratings.size()) /
                        ratings.users.rows() / ratings.items.rows();
  constexpr double kLeastUnobserved = 1e-9;  // that the option takes
  return std::max(kLeastUnobserved, weight / (1 + weight / kMostUnobserved));
}

// The penalty drops the directions whose singular value lies below it.
double default_reg(const Ratings& ratings, double unobserved_weight) {
  const auto multiple_of_reg = [&](const Axis& own, const Axis& other) {
    return static_cast<double>(ratings.size()) / own.rows() + unobserved_weight * other.rows();
  };
  return kPenaltyPerEdge * noise_edge(ratings) /
         std::sqrt(multiple_of_reg(ratings.users, ratings.items) *
                   multiple_of_reg(ratings.items, ratings.users));
}

}  // namespace

Settings apply_rules(Settings settings, const ModelOptions& options, const Ratings& ratings) {
  settings.rank = options.rank.value_or(default_rank(ratings));
  settings.epochs = options.epochs.value_or(kEpochs);
  settings.unobserved_weight =
      options.unobserved_weight.value_or(rounded(default_unobserved_weight(ratings)));
  const double reg =
      options.reg.value_or(rounded(default_reg(ratings, settings.unobserved_weight)));
  settings.user_reg = options.user_reg.value_or(reg);
  settings.item_reg = options.item_reg.value_or(reg);
  settings.init_scale = options.init_scale.value_or(rounded(0.1 / std::sqrt(settings.rank)));
  return settings;
}

}  // namespace tilemf::als
