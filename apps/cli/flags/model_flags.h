// The flags that train, bench and tune share.
#pragma once

#include <optional>
#include <string>

#include "apps/cli/flags/flags.h"
#include "apps/cli/flags/input.h"
#include "core/kernels/kernels.h"
#include "parallel/evaluate/evaluate.h"

namespace tilemf {

// What --help gives as defaults.
struct StatedDefaults {
  std::string epochs = "30, or 200 for bpmf";
  std::string rank = std::to_string(kDefaultRank);
  std::string step_and_penalty = "from the data";
};

// Declares the flags of TrainOptions, except --rank and --scheduler, of which bench takes lists.
void declare_model_flags(Flags& flags, TrainOptions& options, const StatedDefaults& defaults);
void declare_rank_and_scheduler(Flags& flags, TrainOptions& options,
                                const StatedDefaults& defaults);

// The flags that repeat a run's settings exactly.
std::string flags_of(const Settings& settings);

struct IsaFlag {
  std::string name = "auto";

  void declare(Flags& flags);
  const Kernels& kernels() const { return kernels_for(name); }
};

// Warns if the ids of `test`, which came from `source`, do not fit the model's.
void warn_if_foreign(const TestSet& test, std::string_view source);

// Training ratings, and the validation ratings that go with them.
class TrainingData {
 public:
  TrainingData(Store train, std::optional<Store> valid);
  TrainingData(const TrainingData&) = delete;
  TrainingData& operator=(const TrainingData&) = delete;

  const Store& train() const { return train_; }
  // Null without validation.
  const TestSet* valid() const { return test_set_ ? &*test_set_ : nullptr; }

 private:
  Store train_;
  std::optional<Store> valid_;
  std::optional<TestSet> test_set_;
};

struct ValidationFlags {
  std::string path;
  std::optional<double> holdout;

  // `otherwise` says in --help what happens when neither flag is given.
  void declare(Flags& flags, std::string_view otherwise);
  bool given() const { return holdout || !path.empty(); }
  // The file or the flag, for a message.
  std::string source() const { return holdout ? "--holdout" : path; }
  // Throws UsageError.
  void validate(const std::string& data) const;
  // Takes the validation ratings from their file, or out of `ratings`.
  TrainingData prepare(Store ratings, const InputFlags& input, uint64_t seed) const;
};

}  // namespace tilemf
