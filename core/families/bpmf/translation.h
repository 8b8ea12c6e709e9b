#pragma once

#include <span>
#include <vector>

#include "core/families/bpmf/average.h"
#include "core/families/bpmf/side.h"
#include "core/families/bpmf/user_prior.h"
#include "core/model/factorization.h"

namespace tilemf::bpmf {

// Puts some of the chain's rows, or of its idle ones, at a model's factors and biases.
void read_rows(const Factors& factors, double unit, Range range, Side& side);

// Turns the chain's averages into a model, on the ratings' own scale. Known pairs keep their
// predictions, but each side's mean factors and the users' mean bias are moved out of the rows. So
// the zeros that stand for an unknown row describe a typical one.
class Translation {
 public:
  // The mean rows follow the layout.
  Translation(Layout layout, double unit, std::span<const float> mean_user,
              std::span<const float> mean_item);

  void write_rows(const Average& average, Role role, Range range, Factors& out) const;

  // `average` has a row for each item's w, and a last one for m. `out` has its sizes already.
  void write_influences(const Average& average, Range range, const UserPrior<float>& out) const;
  void write_user_prior(const Average& average, const Prior& prior, float noise_precision,
                        const UserPrior<float>& out) const;

 private:
  // Writes the factors less `origin`, and returns the bias that makes up for it.
  float write_row(const float* row, const float* origin, const float* other_mean, float constant,
                  float* factors) const;

  Layout layout_;
  float unit_;
  float root_;  // of the unit, for each of the two factors of a product
  std::span<const float> mean_user_;
  std::span<const float> mean_item_;
  float mean_score_;
};

}  // namespace tilemf::bpmf
