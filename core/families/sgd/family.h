// The models that SGD fits to ratings. docs/models.md gives their objectives.
#pragma once

#include <optional>
#include <string>

#include "core/families/family.h"
#include "core/kernels/sgd.h"
#include "core/model/least_squares.h"
#include "core/model/settings.h"
#include "tilemf/metric.h"

namespace tilemf::sgd {

const Family& mf_family();
const Family& biased_family();
const Family& pmf_family();

// All that tells the three apart.
SgdForm form_of(const Settings& settings);

// The rules that choose omitted settings, in defaults.cpp.

inline constexpr uint32_t kDefaultRank = 64;
// The epochs of a full run, for which the rules were fitted. Large, dense data gets fewer.
inline constexpr uint32_t kFullEpochs = 30;
// A bias is on the ratings' own scale, so these do not follow their spread.
inline constexpr double kBiasLearningRate = 0.02;
inline constexpr double kBiasRegularization = 0.05;

// Sets the epochs, the learning rates, the regularization, the start's scale and the precision that
// `options` leave open, by rules over the size and spread of the ratings. `settings` has the rest.
Settings apply_rules(Settings settings, const ModelOptions& options, const Ratings& given);

// The learning rate that the rules give to a run with the rest of these settings.
double default_learning_rate(const Settings& settings, const Ratings& given);

// An estimate of the loss's second derivative along a row, for one rating. A step that is as long
// as its inverse removes the whole error.
double curvature_of(const Settings& settings, const Ratings& given);

// The ratings' standard deviation, or for equal ratings a stand-in above 0.
double spread_of(const RatingStats& stats);

// What int16 takes as 1: scores lie within 8 of these, and factors within twice its root.
double int16_unit(const Settings& settings, const RatingStats& stats);

// The factor by which int16_unit() must grow to hold pmf's factors. Beyond kMostInt16Widening,
// pmf's small random start would round to zero.
double int16_widening(const Settings& settings, const Ratings& ratings);
inline constexpr double kMostInt16Widening = 5;

// What counts as divergence under SGD, and what to do about it. Family describes each function.

bool has_blown_up(const History& history, const Settings& settings, const RatingStats& stats);

std::optional<Settings> safer_settings(Settings diverged, const Ratings& ratings);

std::string remedy_for_divergence(const Settings& settings, const Ratings& ratings);

// As solve_least_squares(), for any loss and for non-negative factors. The ridge's centre is 0.
std::vector<float> minimize_loss(const Factorization& model, std::span<const ItemRating> ratings,
                                 const Ridge& ridge, bool with_bias);

}  // namespace tilemf::sgd
