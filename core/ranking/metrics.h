#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "tilemf/data.h"
#include "tilemf/metric.h"

namespace tilemf {

// The ranking metrics that one list has, with binary relevance. docs/evaluating.md defines them.
inline constexpr std::array kListMetrics{MetricKind::kPrecision, MetricKind::kRecall,
                                         MetricKind::kNdcg,      MetricKind::kHitRate,
                                         MetricKind::kMap,       MetricKind::kMrr};
using ListFigures = std::array<double, kListMetrics.size()>;

// Those of the first `top` items of a list. `relevant` is sorted and not empty.
ListFigures figures_of(const Ranking& list, std::span<const uint32_t> relevant, uint32_t top);

}  // namespace tilemf
