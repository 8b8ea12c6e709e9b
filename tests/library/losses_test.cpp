#include <cmath>
#include <map>
#include <numeric>

#include <gmock/gmock.h>

#include "tests/library/support.h"

namespace tilemf::test {
namespace {

// With the items held still, no nudge to a folded-in user lowers the manual's objective.
TEST(OtherLosses, FoldInFindsTheMinimum) {
  Columns columns = two_tastes(80, 60);
  for (float& value : columns.values) value = (value - 1) / 4;
  const Dataset data = columns.dataset();
  const RatingStats stats = data.summary().stats;
  for (const auto& [loss, non_negative] : {std::pair(Loss::kSquared, true),
                                           {Loss::kAbsolute, false},
                                           {Loss::kCrossEntropy, false},
                                           {Loss::kPoisson, true}}) {
    const Model model =
        fit(data, {.loss = loss, .non_negative = non_negative, .rank = 4, .reg = 0.02}).model;
    const FactorView items = model.item_factors();
    const NewUsers users = model.fold_in(data);
    std::map<std::string_view, uint32_t> item_rows;
    for (uint32_t row = 0; row < model.item_ids().size(); ++row)
      item_rows[model.item_ids()[row]] = row;

    const auto objective = [&, kind = loss](const std::vector<double>& x) {
      double total = 0;
      for (size_t at = 0; at < columns.values.size(); ++at) {
        if (columns.users[at] != users.ids()[0]) continue;
        const uint32_t item = item_rows[columns.items[at]];
        const double r = columns.values[at];
        const double sum = std::inner_product(x.begin(), x.end() - 1, items.vector(item).begin(),
                                              x.back() + items.biases[item]);
        const double odds = stats.mean / (1 - stats.mean) * std::exp(sum);
        total += 0.01 * std::inner_product(x.begin(), x.end(), x.begin(), 0.0);
        if (kind == Loss::kSquared) total += std::pow(r - stats.mean - sum, 2) / 2;
        if (kind == Loss::kAbsolute) total += stats.deviation * std::abs(r - stats.mean - sum);
        if (kind == Loss::kCrossEntropy) total += 4 * (std::log1p(odds) - r * std::log(odds));
        if (kind == Loss::kPoisson) total += std::exp(sum) - r / stats.mean * sum;
      }
      return total;
    };
    std::vector<double> x(users.factors().vector(0).begin(), users.factors().vector(0).end());
    EXPECT_TRUE(!non_negative ||
                std::min(std::ranges::min(x), double{std::ranges::min(items.vectors)}) >= 0);
    x.push_back(users.factors().biases[0]);
    for (size_t k = 0; k < x.size(); ++k) {
      for (const double nudge : {-0.01, 0.01}) {
        std::vector<double> near = x;
        near[k] += nudge;
        if (non_negative && k + 1 < x.size() && near[k] < 0) continue;
        EXPECT_GT(objective(near), objective(x) - 1e-4) << name_of(loss) << ' ' << k;
      }
    }
  }
}

}  // namespace
}  // namespace tilemf::test
