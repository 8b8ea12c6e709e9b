#include "apps/cli/commands/commands.h"
#include "apps/cli/flags/model_flags.h"
#include "apps/cli/output/console.h"
#include "apps/cli/output/json.h"
#include "io/model/checkpoint_file.h"
#include "io/model/model_file.h"

namespace tilemf {
namespace {

class Info : public Command {
 public:
  Info()
      : Command({"info", "Describe ratings or a model, and check a binary file's integrity",
                 "tilemf info movies.model"}) {}

 private:
  void declare(Flags& flags) override {
    flags.argument("FILE", path_,
                   "A model, a checkpoint, or ratings in any form that `train` takes");
    input_.declare(flags);
  }

  void run() override {
    if (is_file_of(kModelFile, path_)) return report(open_model(path_).model);
    if (is_file_of(kCheckpointFile, path_)) return report(CheckpointFile(path_).run());
    report(input_.load(path_));
  }

  void report(const Model& model) const {
    if (json()) {
      Json result{{"kind", "model"}};
      result.update(model_json(model));
      return print_json(result);
    }
    print(fmt::format("Model:    {}\nRatings:  {}\nEpochs:   {}\n", flags_of(model.settings),
                      describe(model.stats, model.users.rows(), model.items.rows()),
                      model.history.size()));
    if (!model.history.empty() && model.history.back().valid_rmse) {
      print(fmt::format("Valid:    RMSE {:.4f}\n", *model.history.back().valid_rmse));
    }
  }

  void report(const RunRecord& run) const {
    if (json()) {
      Json result{{"kind", "checkpoint"}};
      result.update(settings_json(run.settings, run.history.size()));
      result["history"] = history_json(run.history);
      return print_json(result);
    }
    print(fmt::format("Checkpoint of:  {}\nEpochs run:     {}\n", flags_of(run.settings),
                      run.history.size()));
  }

  void report(const Ratings& ratings) const {
    if (json()) {
      Json result{{"kind", "ratings"}};
      result.update(ratings_json(ratings.stats, ratings.users.rows(), ratings.items.rows()));
      result["deviation"] = ratings.stats.deviation;
      result["timestamps"] = ratings.has_times();
      result["user_stripes"] = ratings.users.stripes();
      result["item_stripes"] = ratings.items.stripes();
      return print_json(result);
    }
    print(fmt::format("Ratings:  {}\nTimes:    {}\nBlocks:   {} user stripes x {} item stripes\n",
                      describe(ratings), ratings.has_times() ? "yes" : "no",
                      ratings.users.stripes(), ratings.items.stripes()));
  }

  std::string path_;
  InputFlags input_;
};

}  // namespace

std::unique_ptr<Command> info_command() { return std::make_unique<Info>(); }

}  // namespace tilemf
