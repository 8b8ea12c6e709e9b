#include <algorithm>

#include "apps/cli/commands/command.h"
#include "apps/cli/flags/shared_flags.h"
#include "apps/cli/output/console.h"
#include "apps/cli/output/list_printer.h"

namespace tilemf {
namespace {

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
    declare_isa(flags);
  }

  void run() override {
    if (int{!user_.empty()} + int{all_} + int{!ratings_.empty()} != 1) {
      throw UsageError("give one of --user ID, --all and --ratings DATA");
    }
    const Model model = Model::load(model_, context());
    if (!model.ranks()) {
      log_info("This model predicts ratings; one trained with --model als makes better lists");
    }
    printer_.prepare(model, input_.text);
    if (ratings_.empty()) return print_lists(model, model.user_ids());
    const NewUsers users = model.fold_in(input_.file(ratings_), context());
    print_lists(users, users.ids());
  }

  // `source` is the model, or new users.
  void print_lists(const auto& source, const IdList& ids) const {
    std::vector<std::string_view> users;
    if (user_.empty()) {
      for (const uint32_t row : rows_by_id(ids)) users.push_back(ids[row]);
    } else {
      users.emplace_back(user_);
    }
    const ListOptions options = lists_.options();
    printer_.print(
        users, options.top, [&](auto some) { return source.recommend(some, options, context()); },
        {"user", "item"}, json());
  }

  std::string model_;
  std::string user_;
  bool all_ = false;
  std::string ratings_;
  ListFlags lists_;
  ListPrinter printer_;
  InputFlags input_;
};

}  // namespace

std::unique_ptr<Command> recommend_command() { return std::make_unique<Recommend>(); }

}  // namespace tilemf
