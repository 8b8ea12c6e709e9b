// The first process's work in an epoch that this many share, on one thread and with no transfers.
// More processes take shorter steps, and so fetch each user's row for fewer ratings.
#include <benchmark/benchmark.h>

#include "bench/generated.h"
#include "parallel/learners/sgd/sgd_learner.h"
#include "parallel/runtime/threads.h"
#include "parallel/schedule/ring.h"

namespace tilemf {
namespace {

void ring_share(benchmark::State& state) {
  const Ratings& ratings = generated_ratings();
  Model model(choose_settings({}, ratings), ratings);
  SgdLearner sgd(model, ratings, kernels_for("auto"));
  sgd.start();
  const Ring ring(ratings, static_cast<uint32_t>(state.range(0)));
  with_threads(1, [&] {
    for ([[maybe_unused]] const auto round : state) {
      for (uint32_t step = 0; step < ring.steps(); ++step) {
        benchmark::DoNotOptimize(sgd.run_blocks(ring.plan(0, 0, step, kDefaultSeed), 0));
      }
    }
  });
  const uint64_t share = ratings.start(ring.users(0).end, 0)->rating;
  state.SetItemsProcessed(state.iterations() * static_cast<int64_t>(share));
}
BENCHMARK(ring_share)->Arg(2)->Arg(4)->Arg(16)->Arg(64)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace tilemf
