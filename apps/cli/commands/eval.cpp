#include "apps/cli/commands/commands.h"
#include "apps/cli/flags/list_flags.h"
#include "apps/cli/flags/model_flags.h"
#include "apps/cli/output/console.h"
#include "apps/cli/output/json.h"
#include "io/model/model_file.h"
#include "parallel/evaluate/evaluate_ranking.h"

namespace tilemf {
namespace {

// The NaN of a mean over no users becomes null.
Json ranking_json(const RankingMeans& means) {
  return {{"precision", means.precision()}, {"recall", means.recall()}, {"ndcg", means.ndcg()}};
}

std::string ranking_line(std::string_view name, const RankingMeans& means) {
  return fmt::format("  {:12}  precision {:.4f}  recall {:.4f}  NDCG {:.4f}\n", name,
                     means.precision(), means.recall(), means.ndcg());
}

class Eval : public Command {
 public:
  Eval()
      : Command(
            {"eval", "Score a model on ratings", "tilemf eval movies.model test.csv --top 10"}) {}

 private:
  // A result in both of its forms.
  struct Report {
    Json json;
    std::string text;
  };

  void declare(Flags& flags) override {
    flags.argument("MODEL", model_, kModelHelp);
    flags.argument("DATA", data_, kDataHelp);
    lists_.declare(flags, "Also judge lists of this length, beside the most popular items");
    flags.option("--relevant", "X", relevant_,
                 "The lowest rating that makes an item relevant [the training mean]");
    input_.declare(flags);
    isa_.declare(flags);
  }

  void run() override {
    lists_.validate();
    if (!lists_.top && (lists_.min_ratings || relevant_)) {
      throw UsageError("--min-ratings and --relevant apply to lists: give --top N too");
    }
    const Kernels& kernels = isa_.kernels();
    const ModelFile file = open_model(model_);
    const Store ratings = input_.load(data_);
    const TestSet test_set(ratings, file.model.users.ids, file.model.items.ids);
    warn_if_foreign(test_set, data_);
    Report report = report_errors(test_set.evaluate(file.model, kernels));
    if (lists_.top) judge_lists(file, test_set, report);
    if (json()) return print_json(report.json);
    print(report.text);
  }

  static Report report_errors(const ErrorSums& sums) {
    return {
        {{"ratings", sums.ratings},
         {"rmse", sums.rmse()},
         {"mae", sums.mae()},
         {"unknown_users", sums.unknown_users},
         {"unknown_items", sums.unknown_items}},
        fmt::format("RMSE {:.4f}  MAE {:.4f}  on {} ({} of unknown users, {} of unknown items)\n",
                    sums.rmse(), sums.mae(), counted(sums.ratings, "rating"),
                    grouped(sums.unknown_users), grouped(sums.unknown_items))};
  }

  void judge_lists(const ModelFile& file, const TestSet& test_set, Report& report) const {
    const Model& model = file.model;
    const float relevant = relevant_.value_or(static_cast<float>(model.stats.mean));
    const Recommender recommender(model, file.rated, lists_.candidates(model), lists_.length(),
                                  isa_.kernels());
    const RankingQuality quality = evaluate_ranking(recommender, test_set, relevant);
    report.json.update({{"top", recommender.top()},
                        {"relevant", float_json(relevant)},
                        {"ranked_users", quality.model.users()}});
    report.json.update(ranking_json(quality.model));
    report.json["popular"] = ranking_json(quality.popular);
    if (quality.model.users() == 0) {
      return log_warning(fmt::format(
          "{}: no known user gave {:.4g} or more to an item that is new to them, so no list can be "
          "judged; give held-out ratings, or lower --relevant",
          data_, relevant));
    }
    report.text += fmt::format("Top {} for {}, with ratings of {:.4g} or more as relevant\n{}{}",
                               recommender.top(), counted(quality.model.users(), "user"), relevant,
                               ranking_line("model", quality.model),
                               ranking_line("most popular", quality.popular));
  }

  std::string model_;
  std::string data_;
  ListFlags lists_;
  std::optional<float> relevant_;
  InputFlags input_;
  IsaFlag isa_;
};

}  // namespace

std::unique_ptr<Command> eval_command() { return std::make_unique<Eval>(); }

}  // namespace tilemf
