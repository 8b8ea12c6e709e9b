#pragma once

#include <memory>
#include <vector>

#include "apps/cli/commands/command.h"

namespace tilemf {

// In the order of --help.
std::vector<std::unique_ptr<Command>> all_commands();

std::unique_ptr<Command> train_command();
std::unique_ptr<Command> eval_command();
std::unique_ptr<Command> convert_command();
std::unique_ptr<Command> info_command();
std::unique_ptr<Command> synth_command();
std::unique_ptr<Command> bench_command();
std::unique_ptr<Command> split_command();
std::unique_ptr<Command> tune_command();
std::unique_ptr<Command> predict_command();
std::unique_ptr<Command> recommend_command();
std::unique_ptr<Command> similar_command();
std::unique_ptr<Command> export_command();

}  // namespace tilemf
