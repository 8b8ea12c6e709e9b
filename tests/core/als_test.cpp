// The kernels of ALS against exact solves in double precision.
#include <Eigen/Dense>
#include <gtest/gtest.h>

#include "core/families/als/eigenbasis.h"
#include "core/model/factorization.h"
#include "core/random.h"

namespace tilemf::als {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

struct RandomRows {
  RandomRows(uint32_t count, uint32_t factors, Random& random)
      : rank(factors), stride(stride_for(rank)), values(size_t{count} * stride) {
    for (size_t at = 0; at < values.size(); ++at) {
      if (at % stride < rank) values[at] = static_cast<float>(random.uniform() - 0.5);
    }
  }

  MatrixXd matrix() const {
    const auto count = static_cast<Eigen::Index>(values.size() / stride);
    return Eigen::MatrixXf::Map(values.data(), stride, count).topRows(rank).cast<double>();
  }

  uint32_t rank;
  uint32_t stride;
  Buffer<float> values;  // each row is a column of matrix()
};

class AlsKernels : public testing::TestWithParam<uint32_t> {
 protected:
  static constexpr uint32_t kPartners = 300;
  static constexpr uint32_t kSizes[] = {0, 1, 3, 4, 5, 63, 64, 65, 300};
  static constexpr float kPenalty = 0.7F;

  AlsKernels() {
    for (uint32_t k = 0; k < rank_; ++k) pull_[k] = static_cast<float>(3 * random_.uniform());
    for (const uint32_t size : kSizes) {
      for (uint32_t at = 0; at < size; ++at) {
        entries_.push_back({at * kPartners / size, static_cast<float>(random_.uniform())});
      }
    }
    entries_.resize(entries_.size() + kEntriesBeyond);
  }

  std::vector<RowProblem> problems_for(RandomRows& rows) const {
    std::vector<RowProblem> problems;
    for (size_t first = 0; const uint32_t size : kSizes) {
      problems.push_back({&rows.values[problems.size() * rows.stride],
                          std::span(entries_).subspan(first, size), kPenalty, 1});
      first += size;
    }
    return problems;
  }

  // A and b of a row's objective x^T A x - 2 b.x.
  std::pair<MatrixXd, VectorXd> system_of(const RowProblem& row, bool weighted) const {
    const MatrixXd partners = partners_.matrix();
    MatrixXd a = (Eigen::VectorXf::Map(pull_.data(), rank_).cast<double>().array() + kPenalty)
                     .matrix()
                     .asDiagonal();
    VectorXd b = VectorXd::Zero(rank_);
    for (const auto& [partner, value] : row.entries) {
      const VectorXd q = partners.col(partner);
      a += (weighted ? value : 1.0) * q * q.transpose();
      b += value * q;
    }
    return {a, b};
  }

  void solve(Isa isa, bool weighted, bool together, uint32_t steps,
             std::span<RowProblem> problems) const {
    const FixedSide side{partners_.values.data(), partners_.stride, pull_.data(), weighted};
    Buffer<float> scratch(problems.size() * kScratchVectors * side.stride);
    const std::vector<uint32_t> tile_ends{7, 100, 101, kPartners};
    if (together) {
      als::kernels_for(isa).solve_together(side, problems, steps, tile_ends, scratch.data());
    } else {
      als::kernels_for(isa).solve_each(side, problems, steps, scratch.data());
    }
  }

  uint32_t rank_ = GetParam();
  Random random_{rank_};
  RandomRows partners_{kPartners, rank_, random_};
  Buffer<float> pull_ = Buffer<float>(stride_for(rank_));
  std::vector<Entry> entries_;
};

TEST_P(AlsKernels, ReachTheExactSolutionAndReportTheObjectiveOnTheWay) {
  for (const bool weighted : {false, true}) {
    RandomRows start(std::size(kSizes), rank_, random_);
    std::vector<std::pair<MatrixXd, VectorXd>> systems;
    std::vector<VectorXd> solutions;
    for (const RowProblem& row : problems_for(start)) {
      const auto& [a, b] = systems.emplace_back(system_of(row, weighted));
      solutions.emplace_back(a.llt().solve(b));
    }
    for (const Isa isa : available_isas()) {
      for (const auto& [together, steps] :
           {std::pair(false, 2), {true, 2}, {false, 40}, {true, 40}}) {
        SCOPED_TRACE(testing::Message() << name_of(isa) << weighted << together << steps);
        RandomRows rows = start;
        std::vector<RowProblem> problems = problems_for(rows);
        solve(isa, weighted, together, steps, problems);
        for (uint32_t at = 0; at < problems.size(); ++at) {
          const auto objective = [&](const VectorXd& x) {
            return x.dot(systems[at].first * x) - 2 * x.dot(systems[at].second);
          };
          const VectorXd x = rows.matrix().col(at);
          const double before = objective(start.matrix().col(at));
          EXPECT_NEAR(problems[at].loss, objective(x), 1e-4 * (1 + std::abs(before))) << at;
          EXPECT_LE(objective(x), before) << at;
          EXPECT_TRUE(steps == 2 || (x - solutions[at]).norm() < 1e-4) << at;
        }
      }
    }
  }
}

TEST_P(AlsKernels, TheEigenbasisMakesTheGramianDiagonalAndKeepsProducts) {
  const MatrixXd before = partners_.matrix();
  for (const Isa isa : available_isas()) {
    RandomRows rows = partners_;
    Buffer<float> gramian(size_t{rows.stride} * rows.stride);
    add_gramian(rows.values, rows.stride, als::kernels_for(isa), gramian.data());
    const Eigenbasis basis(gramian, rank_);
    basis.rotate(rows.values, als::kernels_for(isa));
    const MatrixXd after = rows.matrix();
    const MatrixXd diagonal =
        Eigen::VectorXf::Map(basis.eigenvalues().data(), rank_).cast<double>().asDiagonal();
    EXPECT_LT((after * after.transpose() - diagonal).cwiseAbs().maxCoeff(), 1e-3) << name_of(isa);
    EXPECT_LT((after.transpose() * after.leftCols(9) - before.transpose() * before.leftCols(9))
                  .cwiseAbs()
                  .maxCoeff(),
              1e-4)
        << name_of(isa);
  }
}

INSTANTIATE_TEST_SUITE_P(Ranks, AlsKernels, testing::Values(1, 20, 64, 130));

}  // namespace
}  // namespace tilemf::als
