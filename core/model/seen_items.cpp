#include "core/model/seen_items.h"

namespace tilemf {
namespace {

constexpr size_t kUsersPerPart = 1024;

}  // namespace

SeenItems::SeenItems(SparseRows<uint32_t> rows, std::shared_ptr<const void> owner,
                     SparseRows<float> values)
    : owner_(std::move(owner)) {
  values_.get([&] { return std::move(values); });
  rows_.get([&] { return std::move(rows); });
}

SeenItems::SeenItems(const Ratings& ratings, std::shared_ptr<const void> owner, uint32_t users)
    : owner_(std::move(owner)), ratings_(ratings), users_(std::max(users, ratings.users.rows())) {}

template <class T>
SparseRows<T> SeenItems::gather(T Rating::*member) const {
  std::vector<uint32_t> counts(users_);
  std::ranges::copy(ratings_->users.counts, counts.begin());
  SparseRows<T> rows(counts);
  ratings_->for_each([&](const Rating& rating) { rows.push_back(rating.user, rating.*member); });
  return rows;
}

const SparseRows<uint32_t>& SeenItems::rows() const {
  return rows_.get([&] { return gather(&Rating::item); });
}

const SparseRows<float>& SeenItems::values() const {
  return values_.get([&] { return gather(&Rating::value); });
}

size_t SeenItems::parts() const {
  return ratings_ ? ratings_->users.stripes() : (rows().rows() + kUsersPerPart - 1) / kUsersPerPart;
}

template <class T>
void SeenItems::visit_part(size_t part, T Rating::*member, const SparseRows<T>* all,
                           SparseRows<T>& scratch, const Visit<T>& visit) const {
  if (ratings_) {
    gather_by_user(*ratings_, static_cast<uint32_t>(part), scratch,
                   [&](const Rating& rating) { return rating.*member; });
    const uint32_t first = ratings_->users.stripe_bounds[part];
    for (uint32_t row = 0; row < scratch.rows(); ++row) visit(first + row, scratch[row]);
    return;
  }
  const size_t end = std::min<size_t>(all->rows(), (part + 1) * kUsersPerPart);
  for (auto user = static_cast<uint32_t>(part * kUsersPerPart); user < end; ++user) {
    visit(user, (*all)[user]);
  }
}

void SeenItems::visit(size_t part, SparseRows<uint32_t>& scratch,
                      const Visit<uint32_t>& visit) const {
  visit_part(part, &Rating::item, ratings_ ? nullptr : &rows(), scratch, visit);
}

void SeenItems::visit(size_t part, SparseRows<float>& scratch, const Visit<float>& visit) const {
  visit_part(part, &Rating::value, ratings_ ? nullptr : &values(), scratch, visit);
}

const void* SeenItems::source() const {
  if (ratings_) return ratings_->user_column.data();
  return rows().entries().data();
}

}  // namespace tilemf
