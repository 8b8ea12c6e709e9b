// Each conditional draw of the sampler, against its closed form.
#include <cmath>
#include <vector>

#include <Eigen/Core>
#include <gtest/gtest.h>

#include "core/families/bpmf/side.h"
#include "core/families/bpmf/variates.h"
#include "tests/support/ratings.h"

namespace tilemf::bpmf {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

// Checks draws that should be independent, with mean 0 and variance 1, within five standard errors.
class StandardScores {
 public:
  void add(double score) {
    ++count_;
    sum_ += score;
    squares_ += score * score;
  }
  // A precision times the squares that it was drawn from is chi-squared.
  void add_chi_squared(double value, double freedom) {
    add((value - freedom) / std::sqrt(2 * freedom));
  }
  void expect_standard(const char* what) const {
    EXPECT_NEAR(sum_ / count_, 0, 5 / std::sqrt(count_)) << what;
    EXPECT_NEAR(squares_ / count_, 1, 5 * std::sqrt(8 / count_)) << what;  // kurtosis up to 9
  }

 private:
  double count_ = 0;
  double sum_ = 0;
  double squares_ = 0;
};

// Seven users with 1 to 37 ratings, which is on both sides of every vector width.
Store ragged_ratings() {
  Random random(1);
  std::vector<Event> ratings;
  uint32_t user = 0;
  for (const uint32_t count : {1, 2, 7, 8, 16, 17, 37}) {
    for (uint32_t item = 0; item < count; ++item) {
      ratings.push_back({user, item, static_cast<float>(1 + random.below(5))});
    }
    ++user;
  }
  return test::store_of(ratings);
}

RatingRows rows_of(const Ratings& ratings, Role role) {
  RatingRows lists(ratings, role);
  for (uint32_t stripe = 0; stripe < lists.axis().stripes(); ++stripe)
    lists.fill(stripe, ratings.stats);
  return lists;
}

// A chain at a random place. Its numbers have few digits, so that packing them loses nothing.
struct TinyChain {
  TinyChain(uint32_t rank, const Kernels& shared) : layout{rank}, kernels(sampler_kernels(shared)) {
    for (uint32_t user = 0; user < users.rows(); ++user) users.set_row(user, row(-1).data(), 1);
    for (uint32_t item = 0; item < items.rows(); ++item) {
      items.set_row(item, row(-1).data(), static_cast<float>(trust(item) * trust(item)));
    }
  }

  static double trust(uint32_t item) { return 0.5 * (1 << item % 3); }

  // Coordinates from `least` to `least` + 2.
  Buffer<float> row(float least) {
    Buffer<float> values(layout.stride());
    for (uint32_t k = 0; k <= layout.rank; ++k) {
      values[place(k)] = least + static_cast<float>(random.below(33)) / 16;
    }
    return values;
  }

  uint32_t place(uint32_t k) const { return k < layout.rank ? k : layout.bias(); }

  VectorXd coordinates(const float* values) const {
    VectorXd all(layout.rank + 1);
    for (uint32_t k = 0; k <= layout.rank; ++k) all[k] = values[place(k)];
    return all;
  }

  // A user's ratings as the plain regression: targets = slopes x coordinates + noise.
  std::pair<MatrixXd, VectorXd> regression(uint32_t user) const {
    MatrixXd slopes = MatrixXd::Zero(items.rows(), layout.rank + 1);
    VectorXd targets = VectorXd::Zero(items.rows());
    test::for_each_rating(ratings, [&](const Event& rating) {
      if (rating.user != user) return;
      VectorXd item = coordinates(items.values(rating.item));
      const double score = (rating.value - ratings.stats.mean) / ratings.stats.deviation;
      targets[rating.item] = trust(rating.item) * (score - std::exchange(item[layout.rank], 1));
      slopes.row(rating.item) = trust(rating.item) * item;
    });
    return {slopes, targets};
  }

  // z = spread() x w.
  MatrixXd spread() const {
    MatrixXd matrix = MatrixXd::Zero(users.rows(), items.rows());
    test::for_each_rating(ratings, [&](const Event& rating) {
      matrix(rating.user, rating.item) = 1 / std::sqrt(ratings.users.counts[rating.user]);
    });
    return matrix;
  }

  Layout layout;
  SamplerKernels kernels;
  Random random{2};
  Store ratings = ragged_ratings();
  RatingRows by_user = rows_of(ratings, Role::kUsers);
  RatingRows by_item = rows_of(ratings, Role::kItems);
  Side users{layout, by_user, by_item, kernels};
  Side items{layout, by_item, by_user, kernels};
};

// The normal distribution whose log density is pull.x - x.precision.x / 2.
struct Gaussian {
  // Draws x[k] given the others, and returns its conditional mean.
  double draw(VectorXd& x, Eigen::Index k, double normal) const {
    const double mean = x[k] + (pull[k] - precision.col(k).dot(x)) / precision(k, k);
    x[k] += kOvershoot * (mean - x[k]) + kJitter * normal / std::sqrt(precision(k, k));
    return mean;
  }

  MatrixXd precision;
  VectorXd pull;
};

TEST(BpmfDraws, OverRelaxationKeepsTheVariance) {
  EXPECT_NEAR((1 - kOvershoot) * (1 - kOvershoot) + kJitter * kJitter, 1, 1e-6);
}

void expect_closed_form_row(TinyChain& chain, uint32_t user) {
  constexpr float kNoise = 1.5F;
  const Layout layout = chain.layout;
  const Buffer<float> means = chain.row(-1);
  const Buffer<float> shifts = chain.row(-1);
  const Buffer<float> normals = chain.row(-1);
  Buffer<float> precisions = chain.row(2);
  std::ranges::replace(precisions, 0.0F, 1.0F);
  Buffer<float> drawn(layout.stride());
  Buffer<float> drawn_means(layout.stride());
  Buffer<float> scratch(scratch_floats(layout, chain.by_user[user].size));
  const float squares = chain.kernels.draw_row({.layout = layout,
                                                .partners = chain.items.partners(),
                                                .ratings = chain.by_user[user],
                                                .noise_precision = kNoise,
                                                .prior_means = means.data(),
                                                .prior_shifts = shifts.data(),
                                                .prior_precisions = precisions.data(),
                                                .normals = normals.data(),
                                                .values = chain.users.values(user),
                                                .drawn = drawn.data(),
                                                .means = drawn_means.data(),
                                                .scratch = scratch.data()});

  const auto [slopes, targets] = chain.regression(user);
  const VectorXd lam = chain.coordinates(precisions.data());
  const VectorXd centre = chain.coordinates(means.data()) + chain.coordinates(shifts.data());
  Gaussian posterior{kNoise * slopes.transpose().lazyProduct(slopes),
                     kNoise * slopes.transpose().lazyProduct(targets) + lam.cwiseProduct(centre)};
  posterior.precision.diagonal() += lam;
  VectorXd x = chain.coordinates(chain.users.values(user));
  const auto expect_draw = [&](uint32_t k) {
    EXPECT_NEAR(drawn_means[chain.place(k)], posterior.draw(x, k, normals[chain.place(k)]), 1e-3);
    EXPECT_NEAR(std::exchange(drawn[chain.place(k)], 0), x[k], 1e-3);
  };
  // The two factors of each packed word in turn, and then the bias.
  for (uint32_t n = 0; n < layout.bias(); ++n) {
    const uint32_t k = n - n % kPackedFactors + n % kPackedFactors / 2 + n % 2 * kLineFloats;
    if (k < layout.rank) expect_draw(k);
  }
  expect_draw(layout.rank);
  EXPECT_EQ(std::ranges::count(drawn, 0.0F), layout.stride()) << "the padding has moved";
  EXPECT_NEAR(squares, (targets - slopes.lazyProduct(x)).squaredNorm(), 1e-3 * (1 + squares));
}

TEST(BpmfDraws, RowsFollowTheirRegression) {
  for (const Kernels& kernels : available_kernels()) {
    for (const uint32_t rank : {1, 9, 17, 32, 33, 70}) {
      SCOPED_TRACE(testing::Message() << name_of(kernels.isa) << ", rank " << rank);
      TinyChain chain(rank, kernels);
      for (uint32_t user = 0; user < chain.users.rows(); ++user) {
        expect_closed_form_row(chain, user);
      }
    }
  }
}

TEST(BpmfDraws, InfluencesFollowTheirRegression) {
  for (const Kernels& kernels : available_kernels()) {
    SCOPED_TRACE(name_of(kernels.isa));
    TinyChain chain(kLineFloats, kernels);
    const MatrixXd spread = chain.spread();
    const uint32_t users = chain.users.rows();
    const uint32_t items = chain.items.rows();
    const Buffer<float> lam = chain.row(1);
    const Buffer<float> nu = chain.row(1);
    Buffer<float> normals(items * kLineFloats);
    kernels.fill_normal(1, 1, normals);
    Buffer<float> influences(items * kLineFloats);
    kernels.fill_normal(2, 1, influences);
    const auto column = [](const Buffer<float>& lines, uint32_t rows, uint32_t k) {
      VectorXd values(rows);
      for (uint32_t row = 0; row < rows; ++row) values[row] = lines[row * kLineFloats + k];
      return values;
    };
    Buffer<float> gaps((users + 1) * kLineFloats);
    kernels.fill_normal(3, 1, std::span(gaps).first(users * kLineFloats));
    const Buffer<float> first_influences = influences;
    const Buffer<float> first_gaps = gaps;
    const VectorXd scales = spread.rowwise().maxCoeff();
    const Eigen::VectorXf shares = scales.cwiseAbs2().cast<float>();
    const Eigen::VectorXf reaches = spread.colwise().squaredNorm().cast<float>();
    chain.kernels.draw_influences({.raters = &chain.by_item,
                                   .range = {0, items},
                                   .shares = shares.data(),
                                   .reaches = reaches.data(),
                                   .row_precisions = lam.data(),
                                   .influence_precisions = nu.data(),
                                   .normals = normals.data(),
                                   .influences = influences.data(),
                                   .gaps = gaps.data()});

    const MatrixXd gram = spread.transpose().lazyProduct(spread);
    for (uint32_t k = 0; k < kLineFloats; ++k) {
      VectorXd w = column(first_influences, items, k);
      const VectorXd targets =
          column(first_gaps, users, k).cwiseQuotient(scales) + spread.lazyProduct(w);
      Gaussian posterior{lam[k] * gram, lam[k] * spread.transpose().lazyProduct(targets)};
      posterior.precision.diagonal().array() += nu[k];
      for (uint32_t j = 0; j < items; ++j) posterior.draw(w, j, normals[j * kLineFloats + k]);
      EXPECT_LT((column(influences, items, k) - w).norm(), 1e-4);
      const VectorXd left = (targets - spread.lazyProduct(w)).cwiseProduct(scales);
      EXPECT_LT((column(gaps, users, k) - left).norm(), 1e-4);
    }
  }
}

TEST(BpmfDraws, PriorsFollowTheRows) {
  TinyChain chain(18, available_kernels().front());
  const Prior& prior = chain.users.prior();
  const MatrixXd spread = chain.spread();
  const double rows = chain.users.rows();
  StandardScores precisions;
  StandardScores means;
  StandardScores influence_precisions;
  for (uint32_t round = 0; round < 200; ++round) {
    const VectorXd last_means = chain.coordinates(prior.means());
    for (uint32_t panel = 0; panel < prior.panels(); ++panel) {
      chain.users.draw_prior(panel, chain.random.bits());
    }
    MatrixXd w(chain.items.rows(), chain.layout.rank + 1);
    for (uint32_t item = 0; item < chain.items.rows(); ++item) {
      std::vector<float> influence(chain.layout.stride());
      prior.copy_influence(item, influence.data());
      w.row(item) = chain.coordinates(influence.data());
    }
    MatrixXd own = -spread.lazyProduct(w);  // becomes p - z
    for (uint32_t user = 0; user < chain.users.rows(); ++user) {
      ASSERT_LT((own.row(user).transpose() + chain.coordinates(prior.shifts(user))).norm(), 1e-3);
      own.row(user) += chain.coordinates(chain.users.values(user));
    }
    for (uint32_t k = 0; k <= chain.layout.rank; ++k) {
      const double lam = prior.precisions()[chain.place(k)];
      const double m = last_means[k];
      const double squares = (own.col(k).array() - m).square().sum() + m * m;
      precisions.add_chi_squared(lam * (squares + prior.pseudo_squares(chain.place(k))),
                                 rows + 1 + Prior::kPseudoValues);
      means.add((prior.means()[chain.place(k)] - own.col(k).sum() / (rows + 1)) *
                std::sqrt((rows + 1) * lam));
      if (k == chain.layout.rank) continue;
      influence_precisions.add_chi_squared(
          prior.influence_precisions()[k] *
              (w.col(k).squaredNorm() + prior.pseudo_influence_squares()),
          chain.items.rows() + Prior::kPseudoValues);
    }
  }
  precisions.expect_standard("lam");
  means.expect_standard("m");
  influence_precisions.expect_standard("nu");
}

TEST(BpmfDraws, NoiseWeightsFollowTheResiduals) {
  constexpr float kNoise = 3;
  TinyChain chain(2, available_kernels().front());
  StandardScores weights;
  for (uint32_t user = 0; user < chain.users.rows(); ++user) {
    const auto [slopes, targets] = chain.regression(user);
    for (int round = 0; round < 200; ++round) {
      const double weighted =
          chain.users.draw_rows({user, user + 1}, chain.items, {chain.random.bits(), kNoise, 1});
      const double squares =
          (targets - slopes.lazyProduct(chain.coordinates(chain.users.values(user)))).squaredNorm();
      weights.add_chi_squared(weighted / squares * (Side::kPseudoRatings + kNoise * squares),
                              Side::kPseudoRatings + chain.ratings.users.counts[user]);
    }
  }
  weights.expect_standard("a");
}

TEST(BpmfDraws, VariatesHaveTheirMoments) {
  Random random(3);
  for (const double count : {2.0, 3.0, 50.0, 1e9}) {
    StandardScores normals;
    StandardScores precisions;
    for (int n = 0; n < 50'000; ++n) {
      normals.add(draw_normal(random));
      precisions.add_chi_squared(7 * draw_precision(random, count, 7), count);
    }
    normals.expect_standard("normal");
    precisions.expect_standard("precision");
  }
}

TEST(BpmfWarmPrior, WeighAStartByTheRatingsThatAreMissing) {
  constexpr Layout kLayout{1};
  const std::vector<uint32_t> given{5, 2};
  const std::vector<uint32_t> all{5, 8};
  IdList ids;
  ids.push_back("x");
  Factors partners(ids, std::vector<uint32_t>{13}, 1);
  partners.row(0)[0] = 1;
  WarmPrior warm_prior(kLayout, given, all, sampler_kernels(available_kernels().front()));
  const std::vector<float> starts(2 * size_t{kLayout.stride()}, 3);
  warm_prior.set(starts.data(), partners, 4);  // a squared slope of 1 / 4

  // The first factor's shift and precision, from the prior N(0.5 + 0.5, 1 / 4).
  const auto is_warm = [&](uint32_t row) {
    const std::vector<float> means(kLayout.stride(), 0.5F);
    std::vector<float> shifts = means;
    std::vector<float> precisions(kLayout.stride(), 4);
    warm_prior.add_to_prior(row, 2, means.data(), shifts.data(), precisions.data());
    return std::pair(shifts[0], precisions[0]);
  };
  EXPECT_EQ(is_warm(0), std::pair(0.5F, 4.0F));
  // Six ratings add a precision of 3, and take over three quarters of the prior's.
  EXPECT_FLOAT_EQ(is_warm(1).first, (6 * 3 + 1 * 1) / 7.0F - 0.5F);
  EXPECT_FLOAT_EQ(is_warm(1).second, 7);
}

TEST(BpmfAverage, TurnsToFaceARotatedDraw) {
  TinyChain chain(19, available_kernels().front());
  const uint32_t rank = chain.layout.rank;
  const Range all{0, chain.items.rows()};
  Average& average = chain.items.average();
  for (uint32_t item = 0; item < all.last; ++item) {
    std::vector<float> turned(chain.items.values(item),
                              chain.items.values(item) + chain.layout.stride());
    for (uint32_t k = 0; k + 1 < rank; ++k) {
      const float first = turned[k];
      turned[k] = 0.96F * first + 0.28F * turned[k + 1];
      turned[k + 1] = 0.96F * turned[k + 1] - 0.28F * first;
    }
    average.blend(item, turned.data(), 1);
  }
  const auto distance = [&] {
    double squares = 0;
    for (uint32_t item = 0; item < all.last; ++item) {
      squares += (chain.coordinates(average[item]) - chain.coordinates(chain.items.values(item)))
                     .squaredNorm();
    }
    return std::sqrt(squares);
  };
  const double before = distance();
  Buffer<float> overlap(rank * stride_for(rank));
  average.add_overlap(all, chain.items.values(0), overlap);
  average.rotate(all, best_rotation(overlap, rank).data());
  EXPECT_LT(distance(), before / 20);
}

}  // namespace
}  // namespace tilemf::bpmf
