#pragma once

#include <cmath>
#include <string_view>

#include "tilemf/options.h"

namespace tilemf {

// A link as a function of the product x of two vectors. Every link but the identity rises from 0 to
// 1, which stand for the lowest and highest rating.
struct Curve {
  std::string_view formula;  // in NumPy's terms, with {0} for x
  double (*value)(double x);
  double (*slope)(double x);
};

constexpr Curve curve_of(Link link) {
  switch (link) {
    case Link::kIdentity:
      return {"{0}", [](double x) { return x; }, [](double /*x*/) { return 1.0; }};
    case Link::kLogistic:
      return {"1 / (1 + exp(-({0})))", [](double x) { return 1 / (1 + std::exp(-x)); },
              [](double x) { return 0.5 / (1 + std::cosh(x)); }};
  }
  __builtin_unreachable();
}

constexpr bool is_bounded(Link link) { return link != Link::kIdentity; }

}  // namespace tilemf
