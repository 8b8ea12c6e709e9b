#include "tilemf/evaluate.h"

#include <cmath>

#include "apps/library/data/dataset.h"
#include "apps/library/serve/model.h"
#include "core/families/family.h"
#include "core/memory_need.h"
#include "core/model/feedback.h"
#include "core/wording.h"
#include "parallel/evaluate/evaluate_ranking.h"

namespace tilemf {
namespace {

constexpr uint32_t kUsualTop = 10;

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
  require_memory_for("judging the lists of", state.name, RankingTest::bytes_for(test),
                     call.memory());
  const RankingTest users(test, state.seen.rows(), relevant);
  return {lists.top,
          min_ratings,
          static_cast<uint32_t>(recommender->candidates().size()),
          relevant,
          users.users(),
          users.judge(*recommender, state.model.users, lists.top).scores(lists.top),
          users.judge_popular(recommender->candidates(), lists.top).scores(lists.top)};
}

void warn_of_no_lists(const std::string& source, float relevant, Call& call) {
  const bool by_value = std::isfinite(relevant);
  call.warn(
      fmt::format("{}: no known user {} an item that is new to them, so no list can be judged; "
                  "give held-out ratings{}",
                  source, by_value ? fmt::format("gave {:.4g} or more to", relevant) : "has",
                  by_value ? ", or lower " + option("relevant") : ""));
}

}  // namespace

Evaluation evaluate(const Model& model, const Data& data, const EvaluateOptions& given,
                    const Context& context) {
  Call call(context);
  const Model::State& state = model.state();
  const bool ranks = family_of(state.model.settings.model).ranks();
  EvaluateOptions options = given;
  if (ranks && !options.top) options.top = kUsualTop;
  validate(options);
  return call.run([&] {
    const Store ratings = load(data, call);
    const TestSet test(ratings, state.user_index(), state.item_index());
    warn_if_foreign(test, name_of(data), call);
    const bool has_values = ratings.stats.has_values;
    if (!has_values && !options.top) {
      throw DataError("{}: its pairs have no values, so they can judge only lists: give {}",
                      name_of(data), option("top", kUsualTop));
    }
    const float liked =
        has_values ? lowest_liked(state.model.settings, state.model.stats) : -INFINITY;
    if (std::isfinite(liked))
      warn_if_off_scale(ratings.stats, state.model.stats, name_of(data), call);
    const uint64_t trained_pairs = test.count_seen_pairs(state.seen);
    if (trained_pairs > 0) {
      call.warn(fmt::format(
          "{}: the model was trained on {} of its {}, {}; score "
          "ratings that were kept out of training, as {} makes them",
          name_of(data), grouped(trained_pairs), counted(ratings.size(), "pair"),
          ranks ? "and no list holds those" : "so the error is too low", operation("split")));
    }

    const ErrorSums sums = test.evaluate(state.model, call.kernels());
    Evaluation result{
        sums.ratings, sums.unknown_users, sums.unknown_items, trained_pairs, {}, {}, {}};
    if (!ranks && has_values) {
      result.errors = {{{MetricKind::kRmse}, sums.rmse()}, {{MetricKind::kMae}, sums.mae()}};
    }
    if (options.top) {
      const float relevant = options.relevant.value_or(liked);
      result.lists = judge_lists(state, test, {*options.top, options.min_ratings}, relevant, call);
      if (result.lists->users == 0) warn_of_no_lists(name_of(data), relevant, call);
    }
    ratings.check_unchanged();
    state.check_unchanged();
    result.warnings = call.warnings();
    return result;
  });
}

}  // namespace tilemf
