// A link turns the scores of a batch of ratings into errors. Highway includes this once for each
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

template <class V>
struct LinkErrors {
  V reported;  // on the ratings' scale
  V descent;   // minus the loss's derivative by the score
};

template <class D, class V>
HWY_INLINE V exp_of(D d, V x) {
  return hn::Exp(d, hn::Min(x, hn::Set(d, kLargestExponent)));
}

template <class D, class V>
HWY_INLINE V sigmoid_of(D d, V x) {
  return hn::Set(d, 1) / (hn::Set(d, 1) + exp_of(d, hn::Neg(x)));
}

class IdentityLink {
 public:
  static constexpr bool kMayClamp = false;

  explicit IdentityLink(const SgdStep& step) : offset_(step.offset) {}

  template <class D, class V>
  HWY_INLINE LinkErrors<V> operator()(D d, V ratings, V scores) const {
    const V error = (ratings - hn::Set(d, offset_)) - scores;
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

  template <class D, class V>
  HWY_INLINE LinkErrors<V> operator()(D d, V ratings, V scores) const {
    const V g = sigmoid_of(d, scores);
    const V error = (ratings - hn::Set(d, lowest_)) * hn::Set(d, scale_) - g;
    return {error * hn::Set(d, range_), error * (g - g * g)};
  }

 private:
  float lowest_;
  float range_;
  float scale_;
};

// The losses of core/model/losses.h. Choosing one costs a predictable branch for a batch,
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

  template <class D, class V>
  HWY_INLINE LinkErrors<V> operator()(D d, V ratings, V scores) const {
    const V sums = hn::Set(d, offset_) + scores;
    const V scale = hn::Set(d, scale_);
    // This is 0, or NaN where the sum is not finite, which the exponential would hide.
    const V poison = hn::Zero(d) * sums;
    if (loss_ == Loss::kCrossEntropy) {
      const V error = ratings - sigmoid_of(d, sums);
      return {error + poison, scale * error};
    }
    if (loss_ == Loss::kPoisson) {
      const V mean = exp_of(d, sums);
      const V divisor = hn::Set(d, 1 / scale_) + hn::Set(d, damping_) * hn::Max(mean, ratings);
      return {ratings - hn::Min(mean, hn::Set(d, highest_)) + poison, (ratings - mean) / divisor};
    }
    const V error = ratings - sums;
    if (loss_ == Loss::kSquared) return {error, error};
    return {error, hn::IfThenZeroElse(error == hn::Zero(d), hn::CopySign(scale, error))};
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
