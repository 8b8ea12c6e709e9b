#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/buffer.h"
#include "core/model/factorization.h"
#include "core/ranking/ranking_kernels.h"
#include "core/ranking/top_list.h"

namespace tilemf {

// Whom a list is for: a model's own user, a new one who was folded into it, or an item.
struct ListOwner {
  const float* vector = nullptr;
  float bias = 0;
  std::vector<uint32_t> left_out{};  // item rows, which may repeat
};

// What orders a list: the model's score, or the cosine of the two vectors, which is 0 if either is.
enum class Affinity { kScore, kCosine };

// Exact top-N lists by unclipped score. It is a blocked matrix product whose result is never
// stored: a batch of users passes the items a tile at a time, and each keeps a list of the best.
//
// Since b_i + p.q <= b_i + |p| |q|, the items are laid out by that bound for a typical user, the
// highest first. Lists then fill with good items early, and a user stops at the tile from which on
// no item can enter the list. In a long tail of barely rated items that saves most of the product.
class Recommender {
 public:
  // `candidates` are from candidate_items. The model must outlive this.
  Recommender(const Factorization& model, std::vector<uint32_t> candidates, Isa isa,
              Affinity affinity = Affinity::kScore);
  // The memory that one takes besides the model.
  static uint64_t bytes_for(const Factorization& model, uint64_t candidates);

  const std::vector<uint32_t>& candidates() const { return candidates_; }
  // How many users to give to one call of recommend().
  size_t batch_users(uint32_t top) const;
  // The best `top` candidates that each owner does not leave out. Any thread may call it, and
  // a list does not depend on who else is in the batch.
  std::vector<Ranking> recommend(std::span<const ListOwner> owners, uint32_t top) const;

 private:
  class SeenByTile;

  // Maxima over the items of one tile and all later ones.
  struct Remainder {
    double typical_bound = 0;  // b_i + typical_length_ |q|
    double length = 0;         // |q|
    double bias = 0;           // |b_i|
  };

  // A user who is still passing tiles.
  struct ActiveUser {
    uint32_t index;  // in the batch
    float floor;
    double length;  // |p|
    const float* vector;
  };

  void lay_out();
  float final_score(const ListOwner& owner, double length, float product) const;
  bool can_improve(const ActiveUser& user, const Remainder& rest) const;
  void pass_tile(size_t tile, std::span<ActiveUser> active, std::span<const uint64_t> seen,
                 std::span<TopList> lists) const;

  const Factorization& model_;
  std::vector<uint32_t> candidates_;
  Affinity affinity_;
  const RankingKernels& kernels_;
  double typical_length_;
  // A slot is a position in the tiles.
  std::vector<uint32_t> place_by_slot_;
  std::vector<uint32_t> slot_by_item_;  // kUnknownRow for an item that is no candidate
  Buffer<float> tiles_;
  std::vector<Remainder> remainders_;  // by tile
};

}  // namespace tilemf
