#include "parallel/learners/sgd/ring_learner.h"

#include <cmath>
#include <future>

namespace tilemf {
namespace {

// A band's rows lie together, so they leave from the model and arrive in it without a copy.
void pack_band(Factors& factors, const Band& band, uint32_t peer, std::vector<Parcel>& parcels) {
  const std::span vectors(factors.row(band.first_row), factors.row(band.end_row));
  const auto biases = std::span(factors.biases).subspan(band.first_row, band.rows());
  parcels.push_back({peer, as_writable_bytes(vectors)});
  parcels.push_back({peer, as_writable_bytes(biases)});
}

// Each process adds up the same numbers in the same order, so all make the same decisions.
template <class T>
T sum_over(Cluster& cluster, const T& own) {
  T total{};
  for (const T& part : cluster.collect(own)) total += part;
  return total;
}

}  // namespace

RingLearner::RingLearner(Model& model, const Ratings& ratings, const Kernels& kernels,
                         Cluster& cluster)
    : model_(model),
      ratings_(ratings),
      cluster_(cluster),
      ring_(ratings, cluster.size()),
      sgd_(model, ratings, kernels) {}

void RingLearner::start() {
  const Band users = ring_.users(cluster_.rank());
  sgd_.start_part(users.first_row, users.end_row);
}

double RingLearner::run_epoch(uint32_t epoch) {
  const uint32_t rank = cluster_.rank();
  double squared = 0;
  for (uint32_t step = 0; step < ring_.steps(); ++step) {
    std::vector<Parcel> out;
    std::vector<Parcel> in;
    std::future<void> transfer;
    if (step > 0 && step + 1 < ring_.steps()) {
      pack_band(model_.items, ring_.items(rank, epoch, step - 1), ring_.below(rank), out);
      pack_band(model_.items, ring_.items(rank, epoch, step + 1), ring_.above(rank), in);
      transfer = std::async(std::launch::async, [&] { cluster_.exchange(out, in); });
    }
    squared += sgd_.run_blocks(ring_.plan(rank, epoch, step, model_.settings.seed), epoch);
    if (transfer.valid()) transfer.get();
  }
  return std::sqrt(sum_over(cluster_, squared) / static_cast<double>(ratings_.size()));
}

ErrorSums RingLearner::validate(const TestSet& valid, const Model& model, const Kernels& kernels) {
  const uint32_t rank = cluster_.rank();
  std::vector<Parcel> out;
  std::vector<Parcel> in;
  for (uint32_t peer = ring_.above(rank); peer != rank; peer = ring_.above(peer)) {
    pack_held_items(model_, rank, peer, out);
    pack_held_items(model_, peer, peer, in);
  }
  cluster_.exchange(out, in);

  // Unknown users come after all rows, and so fall to the last process.
  const Band users = ring_.users(rank);
  const uint64_t end = rank + 1 == cluster_.size() ? UINT64_MAX : users.end_row;
  return sum_over(cluster_, valid.evaluate(model, kernels, users.first_row, end));
}

void RingLearner::assemble(Model& model) {
  std::vector<Parcel> parcels;
  const auto pack_share = [&](uint32_t holder, uint32_t peer) {
    pack_band(model.users, ring_.users(holder), peer, parcels);
    pack_held_items(model, holder, peer, parcels);
  };
  if (cluster_.rank() != 0) {
    pack_share(cluster_.rank(), 0);
    return cluster_.exchange(parcels, {});
  }
  for (uint32_t peer = 1; peer < cluster_.size(); ++peer) pack_share(peer, peer);
  cluster_.exchange({}, parcels);
}

void RingLearner::pack_held_items(Model& model, uint32_t holder, uint32_t peer,
                                  std::vector<Parcel>& parcels) const {
  const auto next_epoch = static_cast<uint32_t>(model.history.size());
  for (const uint32_t step : {0, 1}) {
    pack_band(model.items, ring_.items(holder, next_epoch, step), peer, parcels);
  }
}

}  // namespace tilemf
