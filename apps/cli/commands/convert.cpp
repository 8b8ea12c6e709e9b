#include <algorithm>

#include "apps/cli/commands/commands.h"
#include "apps/cli/flags/input.h"
#include "apps/cli/flags/outputs.h"
#include "apps/cli/output/console.h"
#include "apps/cli/output/json.h"
#include "apps/support/spilling.h"
#include "io/store/load_ratings.h"
#include "parallel/runtime/budget.h"

namespace tilemf {
namespace {

void report_memory(uint64_t id_bytes, uint64_t budget, uint64_t needed) {
  const auto mib = [](uint64_t bytes) { return ((bytes - 1) >> 20) + 1; };
  log_info(fmt::format("The ids took {} MiB of a memory budget of {} MiB", grouped(mib(id_bytes)),
                       grouped(budget >> 20)));
  if (needed <= budget) return;
  log_warning(fmt::format(
      "the memory budget may have been passed: the ids, the parser's buffers and one stripe of "
      "users cannot be spilled, and here they call for --memory {}M",
      mib(needed)));
}

class Convert : public Command {
 public:
  Convert()
      : Command({"convert", "Write ratings as a store, which opens at once",
                 "tilemf convert ml-25m.zip -o ml-25m.store"}) {}

 private:
  void declare(Flags& flags) override {
    flags.argument("DATA", data_, kDataHelp);
    flags.output("-o,--output", "STORE", output_, "Where to write the store").required = true;
    flags.option("--memory", "SIZE", memory_,
                 "Spill to disk to stay within this, such as 512M or 4G [what is available]");
    input_.declare(flags);
  }

  void run() override {
    Workspace workspace =
        workspace_beside(output_, memory_.empty() ? usable_memory() : parse_memory_size(memory_));
    uint64_t needed = 0;
    workspace.on_shortfall = [&](uint64_t budget) { needed = std::max(needed, budget); };
    const LoadedRatings loaded = load_ratings(data_, input_.text, workspace);
    const Store& store = loaded.store;
    log_reading(data_, loaded.report, describe(store));
    if (loaded.id_bytes > 0) report_memory(loaded.id_bytes, workspace.memory, needed);
    save_store(store, output_);
    log_info(fmt::format("Saved {}", output_));
    check_store_name(output_);
    if (json()) {
      return print_json(ratings_json(store.stats, store.users.rows(), store.items.rows()));
    }
    print(describe(store) + '\n');
  }

  std::string data_;
  std::string output_;
  std::string memory_;
  InputFlags input_;
};

}  // namespace

std::unique_ptr<Command> convert_command() { return std::make_unique<Convert>(); }

}  // namespace tilemf
