#include <atomic>

#include "apps/cli/commands/command.h"
#include "apps/cli/flags/shared_flags.h"
#include "apps/cli/output/console.h"
#include "apps/cli/output/result_table.h"
#include "tilemf/model.h"

namespace tilemf {
namespace {

// Turns pairs into rows, on any thread, and counts the unknown ids among them.
class PairScorer {
 public:
  PairScorer(Model model, bool clip, Context context)
      : model_(std::move(model)), clip_(clip), context_(std::move(context)) {}

  void score(std::span<const TextRow> pairs, TableRows& rows) {
    std::vector<std::string_view> users;
    std::vector<std::string_view> items;
    for (const TextRow& pair : pairs) {
      users.push_back(pair.user);
      items.push_back(pair.item);
    }
    const auto [values, known] = model_.predict(users, items, clip_, context_);
    for (size_t at = 0; at < pairs.size(); ++at) {
      rows.id(users[at]).id(items[at]).number(values[at]).id(name_of(known[at]));
    }
    for (size_t kind = 0; kind < counts_.size(); ++kind) {
      counts_[kind] += std::ranges::count(known, static_cast<Known>(kind));
    }
  }

  uint64_t pairs() const { return count(Known::kBoth) + unknown(); }

  void warn_of_unknown_ids() const {
    if (unknown() == 0) return;
    log_warning(fmt::format(
        "{} of {} pairs have an id that the model does not know ({} the user, {} the item), and "
        "get a baseline prediction{}",
        grouped(unknown()), grouped(pairs()), grouped(count(Known::kNone) + count(Known::kItem)),
        grouped(count(Known::kNone) + count(Known::kUser)),
        count(Known::kBoth) == 0 ? "; check the columns, and that ids are spelled as in training"
                                 : ""));
  }

 private:
  uint64_t count(Known known) const { return counts_[static_cast<size_t>(known)]; }
  uint64_t unknown() const {
    return count(Known::kNone) + count(Known::kUser) + count(Known::kItem);
  }

  Model model_;
  bool clip_;
  Context context_;
  std::array<std::atomic<uint64_t>, names_of(Known{}).size()> counts_{};
};

class Predict : public Command {
 public:
  Predict()
      : Command({"predict", "Predict the ratings of user-item pairs",
                 "tilemf predict movies.model pairs.csv > predictions.csv"}) {}

 private:
  void declare(Flags& flags) override {
    flags.argument("MODEL", model_, kModelHelp);
    flags.argument("PAIRS", pairs_, "Users and items, in any form that ratings can take");
    ResultTable::declare(flags, output_);
    flags.toggle("--no-clip", no_clip_,
                 "Give raw scores, which may lie outside the ratings' range");
    input_.declare(flags);
    features_.declare_for_serving(flags);
    declare_isa(flags);
  }

  void run() override {
    constexpr size_t kPartPairs = 2048;
    PairScorer scorer(
        Model::load(model_, context()).with_new_rows(features_.files(input_.text), context()),
        !no_clip_, context());
    ResultTable table({"user", "item", "prediction", "known"}, json(), output_);
    const TextReport report = read_pairs(pairs_, input_.text, [&](const RowBatch& batch) {
      table.add((batch.rows.size() + kPartPairs - 1) / kPartPairs, [&](size_t n, TableRows& rows) {
        const auto rest = batch.rows.subspan(n * kPartPairs);
        scorer.score(rest.first(std::min(rest.size(), kPartPairs)), rows);
      });
    });
    table.finish();
    log_source(pairs_, report.layout);
    log_info("  " + counted(scorer.pairs(), "pair"));
    for (const std::string& warning : report.warnings) log_warning(spelled(Message(warning)));
    scorer.warn_of_unknown_ids();
  }

  std::string model_;
  FeatureFlags features_;
  std::string pairs_;
  std::string output_;
  bool no_clip_ = false;
  InputFlags input_;
};

}  // namespace

std::unique_ptr<Command> predict_command() { return std::make_unique<Predict>(); }

}  // namespace tilemf
