#pragma once

#include "tilemf/model.h"

namespace tilemf {

struct EvaluateOptions {
  // Also judge lists of this length, which for a ranking model is 10 by default. The other two
  // options need it.
  std::optional<uint32_t> top{};
  std::optional<uint32_t> min_ratings{};
  // The lowest rating that makes an item relevant; by default the training mean. Where the values
  // are not stars, all are relevant by default.
  std::optional<float> relevant{};
};

struct ListQuality {
  // As used.
  uint32_t top = 0;
  uint32_t min_ratings = 0;
  uint32_t candidates = 0;  // the items that have that many
  float relevant = 0;       // minus infinity where every pair is relevant
  // The known users with a relevant item that is new to them. Without any, the scores are NaN.
  uint64_t users = 0;
  std::vector<Score> model;
  std::vector<Score> popular;  // of lists of the most rated items
};

struct Evaluation {
  uint64_t ratings = 0;
  uint64_t unknown_users = 0;  // these two count ratings, not ids
  uint64_t unknown_items = 0;
  uint64_t trained_pairs = 0;  // those that the model was trained on
  std::vector<Score> errors;   // RMSE and MAE, where there are ratings and the model predicts them
  std::optional<ListQuality> lists;
  std::vector<Message> warnings;
};

Evaluation evaluate(const Model& model, const Data& data, const EvaluateOptions& options = {},
                    const Context& context = {});

}  // namespace tilemf
