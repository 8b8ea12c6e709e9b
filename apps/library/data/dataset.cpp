#include "apps/library/data/dataset.h"

#include "core/ratings/split.h"
#include "core/wording.h"
#include "io/store/load_ratings.h"
#include "io/store/split_store.h"
#include "io/store/store_of_columns.h"
#include "io/store/write_ratings.h"

namespace tilemf {
namespace {

// `needed` is the budget that what cannot be spilled would call for.
void report_memory(uint64_t id_bytes, uint64_t budget, uint64_t needed, Call& call) {
  const auto mib = [](uint64_t bytes) { return ((bytes - 1) >> 20) + 1; };
  call.note(fmt::format("The ids took {} MiB of a memory budget of {} MiB", grouped(mib(id_bytes)),
                        grouped(budget >> 20)));
  if (needed <= budget) return;
  call.warn(fmt::format(
      "the memory budget may have been passed: the ids, the parser's buffers and one stripe of "
      "users cannot be spilled, and here they call for {}",
      option("memory", fmt::format("{}M", mib(needed)))));
}

// Calls read(workspace), and reports what that read.
template <class Read>
auto read_and_report(const DataFile& file, Call& call, const Read& read) {
  Workspace workspace = call.workspace();
  uint64_t needed = 0;
  workspace.on_shortfall = [&](uint64_t budget) { needed = std::max(needed, budget); };
  auto loaded = read(workspace);
  call.observer().on_read({paths_of(file).name(), loaded.report.layout, loaded.summary});
  for (std::string& warning : loaded.report.warnings) call.warn(std::move(warning));
  if (call.context().memory && loaded.id_bytes > 0) {
    report_memory(loaded.id_bytes, workspace.memory, needed, call);
  }
  return loaded;
}

Store read_file(const DataFile& file, Call& call) {
  const auto read = [&](const Workspace& workspace) {
    return load_ratings(paths_of(file), file.options, workspace);
  };
  return read_and_report(file, call, read).store;
}

void validate(const SplitOptions& options) {
  if (options.by == SplitBy::kLast && options.fraction) {
    throw UsageError("{} takes {}, and not {}", option("by", "last"), option("count", "N"),
                     option("fraction"));
  }
  if (options.by != SplitBy::kLast && options.count) {
    throw UsageError("{} applies to {} alone: add that, or give {}", option("count"),
                     option("by", "last"), option("fraction"));
  }
  if (options.count == 0) throw UsageError("{}: give at least 1", option("count", 0));
  if (options.fraction && !(*options.fraction > 0 && *options.fraction < 1)) {
    throw UsageError("{}: give a share between 0 and 1, such as 0.1",
                     option("fraction", *options.fraction));
  }
}

HeldOut choose_held_out(const Ratings& ratings, const SplitOptions& options,
                        const std::string& name) {
  if ((options.by == SplitBy::kTime || options.by == SplitBy::kLast) && !ratings.has_times()) {
    throw DataError("{}: it has no times to split by; name their column in {}, or give {} or {}",
                    name, option("columns"), option("by", "random"), option("by", "user"));
  }
  const double fraction = options.fraction.value_or(SplitOptions::kDefaultFraction);
  switch (options.by) {
    case SplitBy::kRandom: return random_share(ratings, fraction, options.seed);
    case SplitBy::kUser: return share_of_each_user(ratings, fraction, options.seed);
    case SplitBy::kTime: return latest_share(ratings, fraction);
    case SplitBy::kLast:
      return latest_of_each_user(ratings, options.count.value_or(1), options.seed);
  }
  throw UsageError("{}: give one of random, user, time and last", option("by"));
}

}  // namespace

Paths paths_of(const DataFile& file) {
  Paths paths(file.path);
  paths.all.insert(paths.all.end(), file.further_paths.begin(), file.further_paths.end());
  return paths;
}

std::string name_of(const Data& data) {
  const auto* const file = std::get_if<DataFile>(&data);
  return file != nullptr ? paths_of(*file).name() : std::get<Dataset>(data).state().name;
}

Store load(const Data& data, Call& call) {
  if (const auto* const file = std::get_if<DataFile>(&data)) return read_file(*file, call);
  const Store& store = std::get<Dataset>(data).state().store;
  store.check_unchanged();
  return store;
}

std::optional<Duplicates> duplicates_of(const Data& data) {
  const auto* const file = std::get_if<DataFile>(&data);
  return file != nullptr ? file->options.duplicates : std::get<Dataset>(data).state().duplicates;
}

SplitStore load_and_hold_out(const Data& data, double fraction, uint64_t seed, Call& call) {
  const auto* const file = std::get_if<DataFile>(&data);
  if (file == nullptr) return hold_out(load(data, call), fraction, seed, call.workspace());
  const auto read = [&](const Workspace& workspace) {
    return load_with_holdout(paths_of(*file), file->options, fraction, seed, workspace);
  };
  return read_and_report(*file, call, read).split;
}

Dataset::Dataset(State state) : state_(std::make_shared<const State>(std::move(state))) {}

Dataset Dataset::read(const std::string& path, const TextOptions& options, const Context& context) {
  return read({path, options}, context);
}

Dataset Dataset::read(const DataFile& file, const Context& context) {
  Call call(context);
  return call.run([&] {
    return Dataset(
        {read_file(file, call), paths_of(file).name(), call.warnings(), file.options.duplicates});
  });
}

Dataset Dataset::from_columns(const RatingColumns& columns, const ColumnOptions& options,
                              const Context& context) {
  return from_batches(one_batch(columns), options, context);
}

Dataset Dataset::from_batches(const NextBatch& next, const ColumnOptions& options,
                              const Context& context) {
  const Call call(context);
  return call.run([&] {
    return Dataset(
        {store_of_columns(next, options, call.workspace()), options.name, {}, options.duplicates});
  });
}

RatingRows Dataset::rows(const Context& context) const {
  Call call(context);
  return call.run([&] {
    const Store ratings = load(*this, call);
    const size_t size = ratings.size();
    RatingRows rows{std::vector<uint32_t>(size), std::vector<uint32_t>(size),
                    std::vector<float>(size), std::vector<int64_t>(ratings.has_times() ? size : 0)};
    for_each_index(ratings.users.stripes(), [&](size_t number) {
      const auto stripe = static_cast<uint32_t>(number);
      size_t at = ratings.start(stripe, 0)->rating;
      ratings.for_each_in_stripe(stripe, [&](const Rating& rating) {
        rows.users[at] = rating.user;
        rows.items[at] = rating.item;
        rows.values[at] = rating.value;
        if (!rows.times.empty()) rows.times[at] = rating.time;
        ++at;
      });
    });
    ratings.check_unchanged();
    return rows;
  });
}

DataSummary Dataset::summary() const { return state_->store.summary(); }
const IdList& Dataset::user_ids() const { return *state_->store.users.ids; }
const IdList& Dataset::item_ids() const { return *state_->store.items.ids; }
bool Dataset::has_times() const { return state_->store.has_times(); }
const std::vector<Message>& Dataset::warnings() const { return state_->warnings; }

std::array<uint32_t, 2> Dataset::grid() const {
  return {state_->store.users.stripes(), state_->store.items.stripes()};
}

void Dataset::save(const std::string& path, const Context& context) const {
  Call call(context);
  call.run([&] { save_store(load(*this, call), path); });
}

void Dataset::save_csv(const std::string& path, const Context& context) const {
  Call call(context);
  call.run([&] { write_ratings_csv(load(*this, call), path); });
}

Split split(const Data& data, const SplitOptions& options, const Context& context) {
  Call call(context);
  validate(options);
  return call.run([&] {
    const std::string name = name_of(data);
    const Store ratings = load(data, call);
    const SplitStore parts =
        split_store(ratings, choose_held_out(ratings, options, name), call.workspace());
    return Split{Dataset({parts.train, "the training part of " + name, call.warnings()}),
                 Dataset({parts.test, "the test part of " + name, call.warnings()})};
  });
}

}  // namespace tilemf
