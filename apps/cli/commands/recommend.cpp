#include <algorithm>

#include "apps/cli/commands/commands.h"
#include "apps/cli/flags/list_flags.h"
#include "apps/cli/flags/model_flags.h"
#include "apps/cli/output/console.h"
#include "core/ranking/candidates.h"
#include "core/ranking/recommender.h"
#include "io/model/model_file.h"
#include "parallel/evaluate/fold_in.h"

namespace tilemf {
namespace {

// Tells where the ratings of new users do not fit the model. Throws if none does.
void check_new_users(const Model& model, const Ratings& ratings, const NewUsers& users,
                     const std::string& path) {
  if (users.items.empty()) {
    throw DataError(
        "{}: the model knows none of its items; check the columns, and that ids are "
        "spelled as in training",
        path);
  }
  if (const uint64_t unused = ratings.size() - users.items.size(); unused > 0) {
    log_warning(fmt::format(
        "{}: left out {} of {}, whose items the model does not know; that leaves {} with none",
        path, grouped(unused), counted(ratings.size(), "rating"),
        counted(std::ranges::count(users.factors.counts, 0), "user")));
  }
  if (ratings.stats.min < model.stats.min || ratings.stats.max > model.stats.max) {
    log_warning(
        fmt::format("{}: its ratings run from {} to {}, but the model's from {} to {}; "
                    "check that they are on one scale",
                    path, ratings.stats.min, ratings.stats.max, model.stats.min, model.stats.max));
  }
  const std::vector<uint32_t> rows = IdIndex(model.users.ids).find_all(users.factors.ids);
  if (const size_t known = rows.size() - std::ranges::count(rows, kUnknownRow); known > 0) {
    log_warning(
        fmt::format("{}: the model already has {} of its {}; their lists follow this file "
                    "alone, so it should hold all their ratings",
                    path, grouped(known), counted(rows.size(), "user")));
  }
}

class Recommend : public Command {
 public:
  Recommend()
      : Command({"recommend", "List the best unrated items for known or new users",
                 "tilemf recommend movies.model --user 1 --titles ml-25m.zip"}) {}

 private:
  void declare(Flags& flags) override {
    flags.argument("MODEL", model_, kModelHelp);
    flags.option("--user", "ID", user_, "For this user");
    flags.toggle("--all", all_, "For every user");
    flags.option("--ratings", "DATA", ratings_, "For new users, who gave these ratings");
    lists_.declare(flags, "The length of a list [10]");
    printer_.declare(flags);
    input_.declare(flags);
    isa_.declare(flags);
  }

  void run() override {
    if (int{!user_.empty()} + int{all_} + int{!ratings_.empty()} != 1) {
      throw UsageError("give one of --user ID, --all and --ratings DATA");
    }
    lists_.validate();
    const Kernels& kernels = isa_.kernels();
    ModelFile file = open_model(model_);
    Model& model = file.model;
    printer_.prepare(model.items.ids, input_.text.encoding);
    if (ratings_.empty()) return print_lists(model, file.rated, kernels);

    const Store ratings = input_.load(ratings_);
    NewUsers users = fold_in(model, ratings);
    check_new_users(model, ratings, users, ratings_);
    const RatedItems rated = users.rated();
    model.users = std::move(users.factors);
    print_lists(model, rated, kernels);
  }

  void print_lists(const Model& model, const RatedItems& rated, const Kernels& kernels) const {
    const IdList& ids = model.users.ids;
    const std::vector<uint32_t> users =
        user_.empty() ? rows_by_id(ids)
                      : std::vector{row_of(ids, user_, "user", model_,
                                           ", or give a new user's ratings with --ratings")};
    const Recommender recommender(model, rated, lists_.candidates(model), lists_.length(), kernels);
    const size_t batch = recommender.batch_users();
    Table table = printer_.table("user", "item", json());
    table.add((users.size() + batch - 1) / batch, [&](size_t part, TableRows& rows) {
      const auto rest = std::span(users).subspan(part * batch);
      const auto rankings = recommender.recommend(rest.first(std::min(batch, rest.size())));
      for (size_t n = 0; n < rankings.size(); ++n) printer_.add(rows, ids[rest[n]], rankings[n]);
    });
    table.finish();
  }

  std::string model_;
  std::string user_;
  bool all_ = false;
  std::string ratings_;
  ListFlags lists_;
  ListPrinter printer_;
  InputFlags input_;
  IsaFlag isa_;
};

}  // namespace

std::unique_ptr<Command> recommend_command() { return std::make_unique<Recommend>(); }

}  // namespace tilemf
