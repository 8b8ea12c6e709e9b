#include "apps/cli/commands/command.h"
#include "apps/cli/flags/shared_flags.h"
#include "apps/cli/output/console.h"
#include "apps/cli/output/json.h"
#include "apps/cli/output/list_printer.h"
#include "tilemf/evaluate.h"

namespace tilemf {
namespace {

// The NaN of a mean over no users becomes null.
Json keyed_by_kind(const std::vector<Score>& scores) {
  Json json = Json::object();
  for (const auto& [metric, value] : scores) json[std::string(name_of(metric.kind))] = value;
  return json;
}

Json evaluation_json(const Evaluation& result) {
  Json json{{"ratings", result.ratings}, {"rmse", nullptr}, {"mae", nullptr}};
  json.update(keyed_by_kind(result.errors));
  json.update({{"unknown_users", result.unknown_users},
               {"unknown_items", result.unknown_items},
               {"trained_pairs", result.trained_pairs}});
  if (const std::optional<ListQuality>& lists = result.lists) {
    json.update({{"top", lists->top},
                 {"min_ratings", lists->min_ratings},
                 {"relevant", float_json(lists->relevant)},
                 {"ranked_users", lists->users}});
    json.update(keyed_by_kind(lists->model));
    json["popular"] = keyed_by_kind(lists->popular);
  }
  return json;
}

std::string evaluation_text(const Evaluation& result) {
  std::string text =
      fmt::format("{} {} ({} of unknown users, {} of unknown items)\n",
                  result.errors.empty() ? "Judged on" : describe(result.errors) + "  on",
                  counted(result.ratings, "rating"), grouped(result.unknown_users),
                  grouped(result.unknown_items));
  const std::optional<ListQuality>& lists = result.lists;
  if (!lists || lists->users == 0) return text;
  return text + fmt::format(
                    "Top {} for {}, with {} as relevant\n"
                    "  model         {}\n  most popular  {}\n",
                    lists->top, counted(lists->users, "user"),
                    std::isfinite(lists->relevant)
                        ? fmt::format("ratings of {:.4g} or more", lists->relevant)
                        : "every pair",
                    describe(lists->model), describe(lists->popular));
}

class Eval : public Command {
 public:
  Eval()
      : Command(
            {"eval", "Score a model on ratings", "tilemf eval movies.model test.csv --top 10"}) {}

 private:
  void declare(Flags& flags) override {
    flags.argument("MODEL", model_, kModelHelp);
    flags.argument("DATA", data_, kDataHelp);
    lists_.declare(
        flags,
        "Also judge lists of this length, beside the most popular items [10 for als and bpr]");
    flags.option("--relevant", "X", relevant_,
                 "The lowest rating that makes an item relevant [the training mean, if the values "
                 "are stars]");
    input_.declare(flags);
    declare_isa(flags);
  }

  void run() override {
    const Model model = Model::load(model_, context());
    const Evaluation result =
        evaluate(model, input_.file(data_), {lists_.top, lists_.min_ratings, relevant_}, context());
    if (result.lists) log_candidates(result.lists->candidates, result.lists->min_ratings, model);
    if (json()) return print_json(evaluation_json(result));
    print(evaluation_text(result));
  }

  std::string model_;
  std::string data_;
  ListFlags lists_;
  std::optional<float> relevant_;
  InputFlags input_;
};

}  // namespace

std::unique_ptr<Command> eval_command() { return std::make_unique<Eval>(); }

}  // namespace tilemf
