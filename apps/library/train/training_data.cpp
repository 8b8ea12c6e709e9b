#include "apps/library/train/training_data.h"

#include "apps/library/train/cluster_checks.h"
#include "core/wording.h"
#include "io/file/container_format.h"

namespace tilemf {
namespace {

// Only the first process of a cluster reads all of a store. The others may read the blocks of their
// own users, once require_same_data() has passed.
Store load_own_part(const Data& data, Call& call) {
  const auto* const file = std::get_if<DataFile>(&data);
  const bool in_part = !leads(call) && file != nullptr && file->further_paths.empty() &&
                       is_file_of(kStoreFile, file->path);
  return in_part ? open_store_unread(file->path) : load(data, call);
}

}  // namespace

void ValidationSource::validate(const Data& data) const {
  if (valid && holdout)
    throw UsageError("give {} or {}, not both", option("valid"), option("holdout"));
  if (holdout && !(*holdout > 0 && *holdout < 1)) {
    throw UsageError("{}: give a share between 0 and 1, such as 0.1", option("holdout", *holdout));
  }
  const auto is_standard_input = [](const Data& source) {
    const auto* const file = std::get_if<DataFile>(&source);
    return file != nullptr &&
           (file->path == "-" || std::ranges::count(file->further_paths, "-") > 0);
  };
  if (valid && is_standard_input(*valid) && is_standard_input(data)) {
    throw UsageError("{} and {} cannot both be standard input: give a file for one", option("data"),
                     option("valid"));
  }
}

std::optional<TestSet> TrainingData::match_valid(const IdList& users, const IdList& items) const {
  if (!valid) return std::nullopt;
  return TestSet(*valid, users, items);
}

void TrainingData::check_unchanged() const {
  train.check_unchanged();
  if (valid) valid->check_unchanged();
}

TrainingData load_training_data(const Data& data, const ValidationSource& source, uint64_t seed,
                                Call& call) {
  if (!source.holdout) {
    TrainingData loaded{load_own_part(data, call)};
    if (source.valid) loaded.valid = load(*source.valid, call);
    return loaded;
  }
  SplitStore parts = load_and_hold_out(data, *source.holdout, seed, call);
  call.note(
      fmt::format("Held out {} for validation",
                  counted(parts.test.size(), parts.test.stats.has_values ? "rating" : "pair")));
  return {std::move(parts.train), std::move(parts.test), true};
}

}  // namespace tilemf
