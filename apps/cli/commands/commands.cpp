#include "apps/cli/commands/commands.h"

namespace tilemf {

std::vector<std::unique_ptr<Command>> all_commands() {
  std::vector<std::unique_ptr<Command>> commands;
  for (const auto make : {train_command, eval_command, convert_command, info_command, synth_command,
                          bench_command, split_command, tune_command, predict_command,
                          recommend_command, similar_command, export_command}) {
    commands.push_back(make());
  }
  return commands;
}

}  // namespace tilemf
