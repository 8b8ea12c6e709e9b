#include "apps/library/train/run.h"

#include "apps/library/serve/model.h"
#include "apps/library/train/cluster_checks.h"
#include "core/families/family.h"
#include "core/model/feedback.h"
#include "core/ranking/candidates.h"
#include "core/wording.h"
#include "parallel/cluster/cluster.h"
#include "parallel/evaluate/baselines.h"
#include "parallel/train/memory_check.h"

namespace tilemf {
namespace {

uint32_t busy_threads(const Settings& settings, const Ratings& ratings) {
  return learner_factory(settings.model).useful_threads(ratings, arena_threads());
}

// Returns whether the observer stopped the run.
bool run_epochs(Training& training, RunPlan& plan, const Call& call) {
  Observer& observer = call.observer();
  const uint32_t planned = plan.settings.epochs;
  const size_t first = training.history().size();
  bool stopped = false;
  observer.on_progress(0);
  while (!stopped && !training.done()) {
    training.run_epoch();
    plan.data.check_unchanged();
    const auto epoch = static_cast<uint32_t>(training.history().size());
    const bool goes_on = observer.on_epoch(
        {epoch, planned, training.history().back(), training.epoch_seconds().back()});
    stopped = in_any_process(call, !goes_on);
    if (plan.saver &&
        in_any_process(call, stopped || training.done() || (leads(call) && plan.saver->due()))) {
      training.assemble();
      if (leads(call)) plan.saver->save(training);
    }
    if (epoch < planned)
      observer.on_progress(static_cast<double>(epoch - first) /
                           static_cast<double>(planned - first));
  }
  observer.on_progress(1);
  return stopped;
}

}  // namespace

Validator validator_for(const TestSet& valid, const std::optional<Metric>& metric,
                        const SeenItems& seen, const RatingStats& trained, const Settings& settings,
                        const Call& call) {
  require_values_for(settings.loss, valid.ratings().stats, "the validation data");
  Validator validator(valid, validation_metric(metric, as_options(settings)), seen, trained,
                      settings, call.kernels());
  if (const std::optional<size_t> sample = validator.sampled_users()) {
    call.note(fmt::format("  each epoch's {} is that of a sample of {} of the {}",
                          validator.metric().name(), grouped(*sample),
                          counted(validator.judged_users(), "user")));
  }
  return validator;
}

std::vector<Baseline> baselines_for(const TrainingData& data, const Validator& validator,
                                    const Factors& items, const Kernels& kernels) {
  const Metric metric = validator.metric();
  if (metric.judges_lists()) return {{"popular", validator.popular_score(items)}};
  // These know the training ratings' rows alone, of which a model may have more.
  const TestSet valid(data.valid.value(), *data.train.users.ids, *data.train.items.ids);
  const Baselines found = score_baselines(data.train, valid, kernels, validator.loss());
  return {{"biases", found.biases.score(metric)}, {"mean", found.mean.score(metric)}};
}

void validate_patience(std::optional<uint32_t> patience) {
  if (patience == 0) throw UsageError("{}: give 1 or more", option("patience", 0));
}

void announce(const Settings& settings, const Ratings& ratings, const Call& call) {
  const Cluster* const cluster = call.cluster();
  call.note(
      fmt::format("Training on {}{} ({}) with {}",
                  cluster != nullptr ? fmt::format("{} MPI processes of ", cluster->size()) : "",
                  counted(arena_threads(), "thread"), name_of(call.kernels().isa),
                  describe(as_options(settings)).marked()));
  if (const uint32_t busy = busy_threads(settings, ratings); busy < arena_threads()) {
    call.note(fmt::format("  these ratings keep only {} busy", counted(busy, "thread")));
  }
}

double with_restarts(std::span<Settings> settings, Call& call,
                     const std::function<void()>& attempt) {
  return with_restarts(settings, attempt, [&](const Restart& restart) {
    const std::string flags = describe(as_options(restart.next)).marked();
    if (restart.next.lr == restart.failed.lr) {
      call.note(fmt::format("Starting again, because {}, with {}", restart.reason, flags));
    } else {
      call.warn(fmt::format("{}, so it starts again with {}", restart.reason, flags));
    }
  });
}

FinishedRun run_once(RunPlan& plan, Call& call) {
  const Store& train = plan.data.train;
  const Task task{plan.settings,      train,          call.kernels(),
                  plan.warm_start,    call.cluster(), plan.may_lower_rate,
                  &plan.data.features};
  // A lack of memory is no reason to give up a checkpoint's epochs.
  if (plan.resumed) require_memory(task, plan.patience > 0, call.memory());
  WarmStart* const warm = plan.warm_start;
  // A ranking model's warm start trains on the old pairs too.
  const bool has_older_pairs = warm != nullptr && !family_of(plan.settings.model).ranks();
  SeenItems seen = plan.data.seen();
  std::optional<Validator> validator;
  if (plan.valid != nullptr) {
    validator.emplace(validator_for(*plan.valid, plan.metric, has_older_pairs ? warm->seen() : seen,
                                    warm != nullptr ? warm->stats() : train.stats, plan.settings,
                                    call));
  }
  Training training(task, {validator ? &*validator : nullptr, plan.patience}, call.memory());
  if (plan.resumed) plan.resumed->restore(training, call);
  plan.resumed.reset();  // or its file would take up the disk until the end
  const bool stopped = run_epochs(training, plan, call);
  Factorization model = training.finish();

  const History& history = training.history();
  const uint32_t kept = training.kept_epoch();
  RunReport report{.settings = as_options(training.settings()),
                   .isa = call.kernels().isa,
                   .threads = arena_threads(),
                   .busy_threads = busy_threads(plan.settings, train),
                   .data = train.summary(),
                   .list_rules = {},
                   .outcome = {kept, history[kept - 1], {}},
                   .history = history,
                   .epoch_seconds = training.epoch_seconds(),
                   .updates = training.updates(),
                   .train_seconds = training.seconds(),
                   .stopped = stopped};
  if (validator && validator->metric().judges_lists()) {
    const bool by_value = plan.valid->ratings().stats.has_values;
    report.list_rules = {default_min_ratings(model),
                         by_value ? lowest_liked(model.settings, model.stats) : -INFINITY,
                         validator->sampled_users()};
    if (report.list_rules->min_ratings > 1) {
      call.note(fmt::format("The lists held only items with {} or more ratings",
                            report.list_rules->min_ratings));
    }
  }
  if (validator && leads(call) && !stopped) {
    if (validator->sampled_users()) {
      report.outcome.scores.valid.front() = validator->list_score(model);
    }
    report.outcome.baselines = baselines_for(plan.data, *validator, model.items, call.kernels());
  }
  plan.data.check_unchanged();

  SparseRows<uint32_t> held_out;
  if (plan.data.is_holdout) held_out = plan.valid->known_pairs();
  if (warm != nullptr) held_out = warm->join_held_out(std::move(held_out));
  TrainedModel trained{std::move(model),
                       {history.begin(), history.begin() + kept},
                       has_older_pairs ? std::move(*warm).take_seen() : std::move(seen),
                       std::move(held_out)};
  return {Model(std::make_shared<const Model::State>(std::move(trained), "the model")),
          std::move(report)};
}

FinishedRun run_training(RunPlan plan, Call& call) {
  std::optional<FinishedRun> run;
  const double lost = with_restarts({&plan.settings, 1}, call, [&] { run = run_once(plan, call); });
  run.value().report.train_seconds += lost;
  return std::move(run).value();
}

}  // namespace tilemf
