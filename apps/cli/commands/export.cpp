#include "io/model/export.h"

#include "apps/cli/commands/commands.h"
#include "apps/cli/flags/input.h"
#include "apps/cli/output/console.h"
#include "apps/cli/output/json.h"
#include "io/model/model_file.h"

namespace tilemf {
namespace {

class Export : public Command {
 public:
  Export()
      : Command({"export", "Write a model as NumPy arrays with id lists",
                 "tilemf export movies.model -o factors"}) {}

 private:
  void declare(Flags& flags) override {
    flags.argument("MODEL", model_, kModelHelp);
    flags
        .output_folder("-o,--output", output_, "The folder, made if missing",
                       {"user_factors.npy", "user_bias.npy", "users.csv", "item_factors.npy",
                        "item_bias.npy", "items.csv", "model.json"})
        .required = true;
  }

  void run() override {
    const ModelFile file = open_model(model_);
    const Model& model = file.model;
    export_model(model, output_);
    log_info(fmt::format("Saved {}; its model.json has the formula of a prediction", output_));
    if (json()) {
      return print_json({{"users", model.users.rows()},
                         {"items", model.items.rows()},
                         {"rank", model.settings.rank}});
    }
    print(fmt::format("{} and {} at rank {}\n", counted(model.users.rows(), "user"),
                      counted(model.items.rows(), "item"), model.settings.rank));
  }

  std::string model_;
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> export_command() { return std::make_unique<Export>(); }

}  // namespace tilemf
