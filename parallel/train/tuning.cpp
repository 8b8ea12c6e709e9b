#include "parallel/train/tuning.h"

#include <algorithm>

#include "core/error.h"
#include "core/model/search.h"
#include "core/stopwatch.h"
#include "parallel/train/training.h"

namespace tilemf {

// Being behind is no sign by itself: a longer step or a higher penalty stays behind until the step
// has decayed. So a trial is also granted twice its recent rate of progress for the epochs left.
bool is_hopeless(std::span<const double> errors, std::span<const double> leader) {
  const size_t done = errors.size();
  const size_t window = std::max<size_t>(leader.size() / 6, 2);
  // From a small start, the error first rests on a plateau.
  if (done <= 2 * window || done >= leader.size() || errors.back() <= leader[done - 1]) {
    return false;
  }
  const double progress = std::ranges::max(errors.last(window + 1)) - errors.back();
  const double windows_left =
      static_cast<double>(leader.size() - done) / static_cast<double>(window);
  return errors.back() - 2 * progress * windows_left > leader.back();
}

std::optional<Trial> tune(const TrainOptions& options, const Ratings& ratings, const TestSet& valid,
                          const Kernels& kernels, const TuningBudget& budget,
                          const std::function<void(const Trial&)>& report) {
  const Stopwatch watch;
  std::optional<Trial> best;
  const auto out_of_time = [&] {
    return best && budget.seconds && watch.seconds() >= *budget.seconds;
  };
  const auto run_trial = [&](Trial& trial) {
    try {
      for (Training training(trial.settings, ratings, kernels, &valid); !training.done();) {
        if (out_of_time()) return TrialEnd::kOutOfTime;
        if (best && is_hopeless(trial.errors, best->errors)) return TrialEnd::kDropped;
        training.step();
        trial.errors.push_back(training.model().history.back().valid_rmse.value());
      }
      return TrialEnd::kFinished;
    } catch (const Diverged&) {
      return TrialEnd::kDiverged;
    } catch (const Error&) {
      // Training refuses a rank that cannot fit, which is no reason to lose the search so far.
      if (!best) throw;
      return TrialEnd::kOutOfMemory;
    }
  };

  uint32_t trials = 0;
  search_settings(options, ratings, [&](const Settings& settings) {
    if (trials++ == budget.trials || out_of_time()) return Verdict::kOutOfBudget;
    const Stopwatch trial_watch;
    Trial trial;
    trial.settings = settings;
    trial.end = run_trial(trial);
    trial.seconds = trial_watch.seconds();
    trial.leads =
        trial.end == TrialEnd::kFinished && (!best || trial.errors.back() < best->errors.back());
    report(trial);
    if (trial.end == TrialEnd::kDiverged) return Verdict::kDiverged;
    if (!trial.leads) return Verdict::kWorse;
    best = std::move(trial);
    return Verdict::kBetter;
  });
  return best;
}

}  // namespace tilemf
