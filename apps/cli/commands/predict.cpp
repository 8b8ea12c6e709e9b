#include "core/model/predict.h"

#include <atomic>

#include "apps/cli/commands/commands.h"
#include "apps/cli/flags/model_flags.h"
#include "apps/cli/output/result_table.h"
#include "io/model/model_file.h"
#include "io/store/read_pairs.h"

namespace tilemf {
namespace {

// Turns pairs into rows, on any thread, and counts the unknown ids among them.
class PairScorer {
 public:
  PairScorer(const Model& model, const Kernels& kernels)
      : model_(model), kernels_(kernels), users_(model.users.ids), items_(model.items.ids) {}

  void score(std::span<const TextRow> pairs, TableRows& rows) {
    std::vector<uint32_t> users(pairs.size());
    std::vector<uint32_t> items(pairs.size());
    for (size_t at = 0; at < pairs.size(); ++at) {
      users[at] = users_.find(pairs[at].user);
      items[at] = items_.find(pairs[at].item);
    }
    std::vector<float> predictions(pairs.size());
    predict(model_, kernels_, users, items, predictions);

    std::array<uint64_t, kKnown.size()> counts{};
    for (size_t at = 0; at < pairs.size(); ++at) {
      const size_t known = (users[at] == kUnknownRow ? kNone : kUserOnly) +
                           (items[at] == kUnknownRow ? kNone : kItemOnly);
      rows.id(pairs[at].user).id(pairs[at].item).number(predictions[at]).id(kKnown[known]);
      ++counts[known];
    }
    for (size_t known = 0; known < counts.size(); ++known) counts_[known] += counts[known];
  }

  uint64_t pairs() const { return counts_[kBoth] + unknown(); }

  void warn_of_unknown_ids() const {
    if (unknown() == 0) return;
    log_warning(fmt::format(
        "{} of {} pairs have an id that the model does not know ({} the user, {} the item), and "
        "get a baseline prediction{}",
        grouped(unknown()), grouped(pairs()), grouped(counts_[kNone] + counts_[kItemOnly]),
        grouped(counts_[kNone] + counts_[kUserOnly]),
        counts_[kBoth] == 0 ? "; check the columns, and that ids are spelled as in training" : ""));
  }

 private:
  enum Known : size_t { kNone, kUserOnly, kItemOnly, kBoth };
  static constexpr std::array<std::string_view, 4> kKnown{"none", "user", "item", "both"};

  uint64_t unknown() const { return counts_[kNone] + counts_[kUserOnly] + counts_[kItemOnly]; }

  const Model& model_;
  const Kernels& kernels_;
  IdIndex users_;
  IdIndex items_;
  std::array<std::atomic<uint64_t>, kKnown.size()> counts_{};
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
    input_.declare(flags);
    isa_.declare(flags);
  }

  void run() override {
    constexpr size_t kPartPairs = 2048;
    const Kernels& kernels = isa_.kernels();
    const ModelFile file = open_model(model_);
    PairScorer scorer(file.model, kernels);
    Table table = result_table({"user", "item", "prediction", "known"}, json());
    const TextReport report = read_pairs(pairs_, input_.text, [&](const RowBatch& batch) {
      table.add((batch.rows.size() + kPartPairs - 1) / kPartPairs, [&](size_t n, TableRows& rows) {
        const auto rest = batch.rows.subspan(n * kPartPairs);
        scorer.score(rest.first(std::min(rest.size(), kPartPairs)), rows);
      });
    });
    table.finish();
    log_reading(pairs_, report, counted(scorer.pairs(), "pair"));
    scorer.warn_of_unknown_ids();
  }

  std::string model_;
  std::string pairs_;
  InputFlags input_;
  IsaFlag isa_;
};

}  // namespace

std::unique_ptr<Command> predict_command() { return std::make_unique<Predict>(); }

}  // namespace tilemf
