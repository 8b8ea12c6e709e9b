#include "tilemf/evaluate.h"

#include <cmath>

#include "apps/library/data/dataset.h"
#include "apps/library/serve/model.h"
#include "core/memory_need.h"
#include "core/wording.h"
#include "parallel/evaluate/evaluate_ranking.h"

namespace tilemf {
namespace {

void validate(const EvaluateOptions& options) {
  if (options.top == 0) throw UsageError("{}: give at least 1", option("top", 0));
  if (!options.top && (options.min_ratings || options.relevant)) {
    throw UsageError("{} and {} apply to lists: give {} too", option("min_ratings"),
                     option("relevant"), option("top", "N"));
  }
  if (options.relevant && !std::isfinite(*options.relevant)) {
    throw UsageError("{}: give a finite number", option("relevant", *options.relevant));
  }
}

ListQuality judge_lists(const Model::State& state, const TestSet& test, const ListOptions& lists,
                        float relevant, const Call& call) {
  const uint32_t min_ratings = state.min_ratings(lists);
  const auto recommender = state.recommender(min_ratings, call.kernels().isa);
  require_memory_for("judging the lists of", state.name, bytes_to_evaluate_ranking(test),
                     call.memory());
  const RankingQuality quality = evaluate_ranking(
      *recommender, {state.model.users, state.seen.rows()}, test, lists.top, relevant);
  return {lists.top,
          min_ratings,
          static_cast<uint32_t>(recommender->candidates().size()),
          relevant,
          quality.model.users(),
          quality.model.scores(lists.top),
          quality.popular.scores(lists.top)};
}

}  // namespace

Evaluation evaluate(const Model& model, const Data& data, const EvaluateOptions& options,
                    const Context& context) {
  Call call(context);
  validate(options);
  return call.run([&] {
    const Model::State& state = model.state();
    const Store ratings = load(data, call);
    const TestSet test(ratings, state.user_index(), state.item_index());
    warn_if_foreign(test, name_of(data), call);
    warn_if_off_scale(ratings.stats, state.model.stats, name_of(data), call);
    const uint64_t trained_pairs = test.count_seen_pairs(state.seen);
    if (trained_pairs > 0) {
      call.warn(
          fmt::format("{}: the model was trained on {} of its {}, so the error is too low; score "
                      "ratings that were kept out of training, as {} makes them",
                      name_of(data), grouped(trained_pairs), counted(ratings.size(), "pair"),
                      operation("split")));
    }

    const ErrorSums sums = test.evaluate(state.model, call.kernels());
    Evaluation result{sums.ratings,
                      sums.unknown_users,
                      sums.unknown_items,
                      trained_pairs,
                      {{{MetricKind::kRmse}, sums.rmse()}, {{MetricKind::kMae}, sums.mae()}},
                      {},
                      {}};
    if (options.top) {
      const float relevant = options.relevant.value_or(static_cast<float>(state.model.stats.mean));
      result.lists = judge_lists(state, test, {*options.top, options.min_ratings}, relevant, call);
      if (result.lists->users == 0) {
        call.warn(
            fmt::format("{}: no known user gave {:.4g} or more to an item that is new to them, so "
                        "no list can be "
                        "judged; give held-out ratings, or lower {}",
                        name_of(data), relevant, option("relevant")));
      }
    }
    ratings.check_unchanged();
    state.check_unchanged();
    result.warnings = call.warnings();
    return result;
  });
}

}  // namespace tilemf
