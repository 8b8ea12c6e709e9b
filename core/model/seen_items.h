#pragma once

#include <functional>
#include <memory>

#include "core/lazy.h"
#include "core/ratings/sparse_rows.h"

namespace tilemf {

// The item rows that each of a model's users rated in training, in no particular order. A model
// fresh from training leaves them in its blocked ratings until a list is asked for, so that
// training and saving need no memory for them. Any thread may use it.
class SeenItems {
 public:
  template <class T>
  using Visit = std::function<void(uint32_t user, std::span<const T> row)>;

  // `owner` keeps alive the memory that the first argument views.
  explicit SeenItems(SparseRows<uint32_t> rows, std::shared_ptr<const void> owner = {},
                     SparseRows<float> values = {});
  // `users` counts those without ratings too, who follow the others.
  explicit SeenItems(const Ratings& ratings, std::shared_ptr<const void> owner = {},
                     uint32_t users = 0);

  const SparseRows<uint32_t>& rows() const;
  // The ratings' values, in the order of their items. A saved model has them if keeps_values().
  const SparseRows<float>& values() const;

  // Part after part, these visit all users with ratings in order, and need memory for one part
  // only.
  size_t parts() const;
  void visit(size_t part, SparseRows<uint32_t>& scratch, const Visit<uint32_t>& visit) const;
  void visit(size_t part, SparseRows<float>& scratch, const Visit<float>& visit) const;

  // An address in the memory that it reads, which may be a mapped file's.
  const void* source() const;

 private:
  template <class T>
  SparseRows<T> gather(T Rating::*member) const;
  template <class T>
  void visit_part(size_t part, T Rating::*member, const SparseRows<T>* all, SparseRows<T>& scratch,
                  const Visit<T>& visit) const;

  std::shared_ptr<const void> owner_;
  std::optional<Ratings> ratings_;
  uint32_t users_ = 0;
  Lazy<SparseRows<uint32_t>> rows_;
  Lazy<SparseRows<float>> values_;
};

}  // namespace tilemf
