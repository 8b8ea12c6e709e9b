#include "apps/cli/commands/commands.h"
#include "apps/cli/flags/input.h"
#include "apps/cli/flags/outputs.h"
#include "apps/cli/output/console.h"
#include "apps/cli/output/json.h"
#include "apps/support/spilling.h"
#include "io/store/split_store.h"
#include "io/store/write_ratings.h"

namespace tilemf {
namespace {

enum class SplitBy { kRandom, kUser, kTime };
constexpr std::array<std::string_view, 3> names_of(SplitBy /*unused*/) {
  return {"random", "user", "time"};
}

class Split : public Command {
 public:
  Split()
      : Command({"split", "Split ratings into a training set and a test set",
                 "tilemf split ml-25m.zip --by time --train train.store --test test.csv"}) {}

 private:
  void declare(Flags& flags) override {
    flags.argument("DATA", data_, kDataHelp);
    flags.output("--train", "FILE", train_, "CSV if it ends in .csv, otherwise a store").required =
        true;
    flags.output("--test", "FILE", test_, "Likewise, for the held-out ratings").required = true;
    flags.option("--by", choices_of<SplitBy>(), by_,
                 "Hold out any ratings, a share of each user's, or the latest [random]");
    flags.option("--fraction", "X", fraction_, "The share to hold out [0.1]");
    flags.option("--seed", "N", seed_, fmt::format("Random seed [{}]", kDefaultSeed));
    input_.declare(flags);
  }

  HeldOut held_out(const Ratings& ratings) const {
    if (by_ == SplitBy::kRandom) return random_share(ratings, fraction_, seed_);
    if (by_ == SplitBy::kUser) return share_of_each_user(ratings, fraction_, seed_);
    if (!ratings.has_times()) {
      throw DataError(
          "{}: it has no times to split by; name their column in --columns, or give "
          "--by random or --by user",
          data_);
    }
    return latest_share(ratings, fraction_);
  }

  void run() override {
    if (fraction_ <= 0 || fraction_ >= 1) {
      throw UsageError("--fraction {}: give a share between 0 and 1, such as 0.1", fraction_);
    }
    const Store ratings = input_.load(data_);
    const SplitStore split = split_store(ratings, held_out(ratings), default_workspace());
    write_ratings(split.train, train_);
    write_ratings(split.test, test_);
    log_info(fmt::format("Saved {} and {}", train_, test_));
    for (const std::string& path : {train_, test_}) {
      if (!names_csv(path)) check_store_name(path);
    }
    if (json()) {
      const auto side = [](const Store& store) {
        return ratings_json(store.stats, store.users.rows(), store.items.rows());
      };
      return print_json({{"train", side(split.train)}, {"test", side(split.test)}});
    }
    print(fmt::format("train  {}\ntest   {}\n", describe(split.train), describe(split.test)));
  }

  std::string data_;
  std::string train_;
  std::string test_;
  SplitBy by_ = SplitBy::kRandom;
  double fraction_ = 0.1;
  uint64_t seed_ = kDefaultSeed;
  InputFlags input_;
};

}  // namespace

std::unique_ptr<Command> split_command() { return std::make_unique<Split>(); }

}  // namespace tilemf
