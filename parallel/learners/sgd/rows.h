#pragma once

#include <array>
#include <memory>

#include "parallel/learners/learner.h"
#include "parallel/schedule/ring.h"

namespace tilemf {

// One block of one epoch.
struct Visit {
  uint32_t user_stripe = 0;
  uint32_t item_stripe = 0;
  uint32_t epoch = 0;
  double share_of_rate = 1;  // of the first epoch's learning rates
  BatchSize batch = BatchSize::kNarrow;
};

struct SgdErrors {
  double squared = 0;
  bool saturated = false;  // a number has come near the end of its format's range

  SgdErrors& operator+=(const SgdErrors& other) {
    squared += other.squared;
    saturated = saturated || other.saturated;
    return *this;
  }
};

// The parameters of an SGD run in one precision, and the steps on them.
class SgdRows {
 public:
  virtual ~SgdRows() = default;

  // An epoch's steps come between these two. Threads may take steps at once.
  virtual void begin_epoch() {}
  virtual SgdErrors take_steps(const Visit& visit) noexcept = 0;
  virtual SgdErrors end_epoch() { return {}; }

  // Where these items' vectors and biases lie, from an epoch's start until the next edit().
  virtual std::array<std::span<std::byte>, 2> item_memory(const Band& items) = 0;

  // Scores these users' ratings between epochs, with whatever item_memory() then holds.
  virtual ErrorSums evaluate(const TestSet& valid, const Kernels& kernels, UserRange users) = 0;

  // The parameters as a model. The next epoch sees changes made through edit() only.
  virtual Factorization& publish() = 0;
  virtual Factorization& edit() = 0;
};

// A band's rows lie together, so they can be sent and received without a copy.
template <class Factor, class Bias>
std::array<std::span<std::byte>, 2> memory_of(Buffer<Factor>& vectors, Buffer<Bias>& biases,
                                              size_t stride, const Band& band) {
  return {
      as_writable_bytes(std::span(vectors).subspan(band.first_row * stride, band.rows() * stride)),
      as_writable_bytes(std::span(biases).subspan(band.first_row, band.rows()))};
}

// Both train the users [first_user, end_user), and may leave the others without a start.
std::unique_ptr<SgdRows> make_float_rows(const Task& task, uint32_t first_user, uint32_t end_user);
std::unique_ptr<SgdRows> make_int16_rows(const Task& task, uint32_t first_user, uint32_t end_user);

}  // namespace tilemf
