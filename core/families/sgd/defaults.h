#pragma once

#include "core/model/settings.h"

namespace tilemf::sgd {

inline constexpr uint32_t kDefaultRank = 64;
inline constexpr uint32_t kDefaultEpochs = 30;
// A bias is on the ratings' own scale, so these do not follow their spread.
inline constexpr double kBiasLearningRate = 0.02;
inline constexpr double kBiasRegularization = 0.05;

// Sets the learning rates, the regularization, the start's scale and the precision that `options`
// leave open, by rules over the size and spread of the ratings. `settings` has everything else.
Settings apply_rules(Settings settings, const ModelOptions& options, const Ratings& given);

// The learning rate that the rules give to a run with the rest of these settings.
double default_learning_rate(const Settings& settings, const Ratings& given);

// The ratings' standard deviation, or for equal ratings a stand-in above 0.
double spread_of(const RatingStats& stats);

// What int16 takes as 1: scores lie within 8 of these, and factors within twice its root.
double int16_unit(const Settings& settings, const RatingStats& stats);

}  // namespace tilemf::sgd
