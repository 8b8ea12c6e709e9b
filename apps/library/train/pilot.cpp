#include "apps/library/train/pilot.h"

#include "apps/library/data/split.h"
#include "core/families/family.h"
#include "core/model/feedback.h"
#include "core/model/search.h"
#include "core/model/settings.h"
#include "core/random.h"
#include "core/ranking/candidates.h"
#include "core/ratings/pairs.h"
#include "parallel/evaluate/evaluate_ranking.h"
#include "parallel/train/training.h"

namespace tilemf {
namespace {

constexpr uint64_t kFewestPairs = 10'000;
constexpr uint64_t kMostPairsTimesRank = uint64_t{1} << 30;
constexpr double kHeldOut = 0.15;
constexpr size_t kFewestUsers = 100;
constexpr size_t kMostUsers = 4000;
constexpr Metric kPilotMetric{MetricKind::kNdcg, 20};

// The power of kStride at which score(that multiple) is best, found by walking uphill from 1.
template <class ScoreOf>
double best_multiple(const ScoreOf& score) {
  constexpr double kStride = 1.5;
  constexpr int kMostMoves = 4;
  // On a plateau, the rule is a better guide than noise.
  constexpr double kLeastGain = 1.003;
  double best = 1;
  double best_score = score(best);
  for (const double stride : {kStride, 1 / kStride}) {
    for (int moves = 0; moves < kMostMoves; ++moves) {
      const double next = score(best * stride);
      if (!(next > kLeastGain * best_score)) break;
      best *= stride;
      best_score = next;
    }
    if (best != 1) break;
  }
  return best;
}

}  // namespace

Settings with_piloted_reg(Settings settings, const Problem& problem, const Call& call) {
  const ModelOptions& options = problem.options;
  const Store& ratings = problem.train;
  const Family& family = family_of(settings.model);
  if (!family.ranks() || !SearchAxes(options).reg || ratings.size() < kFewestPairs ||
      ratings.size() * settings.rank > kMostPairsTimesRank) {
    return settings;
  }
  require_memory({settings, ratings, call.kernels()}, false, call.memory());
  const uint64_t seed = stream_key(settings.seed, Purpose::kSearch);
  const Events marked =
      random_share(ratings.events, PairHash::of_ids(ratings.events, seed), kHeldOut);
  const SplitStores parts = split_stores(marked, "the pilot", kBlocksOnly, call);
  const Store& train = parts.train;
  ModelOptions shorter = family.for_pilot(options, settings);
  shorter.values = settings.values;
  Settings pilot = choose_settings(shorter, train);
  RankingTest lists(TestSet(parts.test, *train.users.ids, *train.items.ids),
                    rated_items_of(train, train.owner), lowest_liked(pilot, train.stats));
  if (lists.users() < kFewestUsers) return settings;
  lists.shuffle(settings.seed);

  call.note(
      fmt::format("Choosing {} by short runs on a split of the training data", option("reg")));
  const double by_rule = pilot.user_reg;
  const double multiple = best_multiple([&](double tried) {
    pilot.user_reg = pilot.item_reg = tried * by_rule;
    std::optional<Factorization> model;
    try {
      with_restarts({&pilot, 1}, [&] {
        Training training(
            {pilot, train, call.kernels(), nullptr, single_process(), problem.may_lower_rate});
        while (!training.done()) training.run_epoch();
        model = training.finish();
      });
    } catch (const Diverged&) {
      return 0.0;
    }
    const Recommender recommender(*model, candidate_items(model->items, 1), call.kernels().isa);
    return score_in(lists.judge(recommender, model->users, {&kPilotMetric.top, 1}, kMostUsers),
                    kPilotMetric)
        .value;
  });
  settings.user_reg = settings.item_reg = rounded(multiple * settings.user_reg);
  return settings;
}

}  // namespace tilemf
