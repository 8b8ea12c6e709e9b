#pragma once

#include <optional>
#include <string>

#include "apps/cli/flags/model_flags.h"
#include "io/model/model_file.h"
#include "parallel/train/warm_start.h"

namespace tilemf {

// The model that --warm-start names.
class OldModel {
 public:
  explicit OldModel(const std::string& path) : path_(path), file_(open_model(path)) {}

  const Model& model() const { return file_.model; }

  // Gives the options this model's kind, link and rank. Throws Error if `flags` ask for others.
  void complete(TrainOptions& options, const Flags& flags) const;

  // Matches the model to the data, and logs what is new. The result lives
  // as long as this does.
  const WarmStart& match(const TrainingData& data);
  // After match(): like choose_settings(), with the rules for a warm start.
  Settings settings_for(const TrainOptions& options, const Ratings& ratings) const;
  // After match(): the validation ratings, matched to old and new rows alike; or null.
  const TestSet* valid() const { return valid_ ? &*valid_ : nullptr; }

 private:
  std::string path_;
  ModelFile file_;
  std::optional<WarmStart> start_;
  std::optional<TestSet> valid_;
};

}  // namespace tilemf
