// A link turns the scores of four ratings into errors. Highway includes this once for each
// instruction set.
#if defined(TILEMF_LINKS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEMF_LINKS_INL_H
#undef TILEMF_LINKS_INL_H
#else
#define TILEMF_LINKS_INL_H
#endif

#include <algorithm>
#include <type_traits>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "core/kernels/sgd.h"
#include "core/kernels/vector-inl.h"
#include "core/model/losses.h"

HWY_BEFORE_NAMESPACE();
namespace tilemf::HWY_NAMESPACE {

struct Errors {
  Quad reported;  // on the ratings' scale
  Quad descent;   // minus the loss's derivative by the score
};

HWY_INLINE Quad exp_of(Quad x) {
  const hn::CappedTag<float, 4> d;
  auto* const lanes = reinterpret_cast<float*>(&x);
  for (size_t n = 0; n < 4; n += hn::Lanes(d)) {
    hn::Store(hn::Exp(d, hn::Min(hn::Load(d, lanes + n), hn::Set(d, kLargestExponent))), d,
              lanes + n);
  }
  return x;
}

class IdentityLink {
 public:
  static constexpr bool kMayClamp = false;

  explicit IdentityLink(const SgdStep& step) : offset_(step.offset) {}

  HWY_INLINE Errors operator()(Quad ratings, Quad scores) const {
    const Quad error = (ratings - offset_) - scores;
    return {error, error};
  }

 private:
  float offset_;
};

// The loss is (t - g)^2 / 2, with g = sigmoid(score) and the rating t scaled to [0, 1].
class LogisticLink {
 public:
  static constexpr bool kMayClamp = false;

  explicit LogisticLink(const SgdStep& step)
      : lowest_(step.offset), range_(step.range), scale_(range_ > 0 ? 1 / range_ : 0) {}

  HWY_INLINE Errors operator()(Quad ratings, Quad scores) const {
    const Quad g = 1 / (1 + exp_of(-scores));
    const Quad error = (ratings - lowest_) * scale_ - g;
    return {error * range_, error * (g - g * g)};
  }

 private:
  float lowest_;
  float range_;
  float scale_;
};

// The losses of core/model/losses.h. Choosing one costs a predictable branch for four ratings,
// where a class for each would double the time to compile.
class AnyLoss {
 public:
  static constexpr bool kMayClamp = true;

  explicit AnyLoss(const SgdStep& step)
      : loss_(step.loss),
        offset_(step.offset),
        scale_(step.loss_scale),
        highest_(step.highest),
        damping_(kPoissonDamping * std::max(step.lr, step.bias_lr)) {}

  HWY_INLINE Errors operator()(Quad ratings, Quad scores) const {
    const Quad sums = offset_ + scores;
    if (loss_ == Loss::kCrossEntropy) {
      const Quad error = ratings - 1 / (1 + exp_of(-sums));
      return {error + 0 * sums, scale_ * error};  // the first keeps a NaN
    }
    if (loss_ == Loss::kPoisson) {
      const Quad mean = exp_of(sums);
      const Quad larger = mean > ratings ? mean : ratings;
      return {ratings - (mean > highest_ ? Quad{} + highest_ : mean) + 0 * sums,
              (ratings - mean) / (1 / scale_ + damping_ * larger)};
    }
    const Quad error = ratings - sums;
    if (loss_ == Loss::kSquared) return {error, error};
    return {error, error > 0 ? Quad{} + scale_ : error < 0 ? Quad{} - scale_ : error};
  }

 private:
  // The curvature grows with the count, so a large one's step would overshoot. It is divided by
  // 1 + this times the rate times that curvature, which fades as the rate falls.
  static constexpr float kPoissonDamping = 8;

  Loss loss_;
  float offset_;
  float scale_;
  float highest_;
  float damping_;
};

// Returns use(the link's class).
template <class Use>
SgdKernel with_link(Link link, const Use& use) {
  switch (link) {
    case Link::kIdentity: return use(std::type_identity<IdentityLink>());
    case Link::kLogistic: return use(std::type_identity<LogisticLink>());
  }
  return nullptr;
}

}  // namespace tilemf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
