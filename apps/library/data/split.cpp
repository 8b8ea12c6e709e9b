#include "apps/library/data/split.h"

#include "apps/library/data/dataset.h"
#include "io/text/values.h"

namespace tilemf {
namespace {

void validate(const SplitOptions& options) {
  if (!options.at.empty()) {
    if (options.fraction || options.count || options.by == SplitBy::kUser ||
        options.by == SplitBy::kLast) {
      throw UsageError("{} holds out everything from that time on: leave out {}, {} and {}",
                       option("at"), option("by"), option("fraction"), option("count"));
    }
    if (parse_time(options.at)) return;
    throw UsageError("{}: give a date such as 2024-01-31, or a number in the unit of the times",
                     option("at", excerpt(options.at)));
  }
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

[[noreturn]] void refuse_without_times(const std::string& name) {
  throw DataError("{}: it has no times to split by; name their column in {}, or give {} or {}",
                  name, option("columns"), option("by", "random"), option("by", "user"));
}

Events hold_out_from(const Events& events, const std::string& at, const std::string& name) {
  if (!events.traits.has_times) refuse_without_times(name);
  const Time moment = parse_time(at).value();
  const auto [earliest, latest] = span_of_times(events);
  if (moment > earliest && moment <= latest) return from_moment(events, moment);
  throw DataError(
      "{}: {} leaves no {} ratings, because its times run from {} to {}; give a number or a date "
      "between them, where a date counts as seconds since 1970",
      name, option("at", excerpt(at)), moment > latest ? "test" : "training", time_text(earliest),
      time_text(latest));
}

}  // namespace

Events hold_out(const Events& events, SplitBy by, double amount, const PairHash& hash,
                const std::string& name, const Call& call) {
  if (follows_time(by) && !events.traits.has_times) {
    if (by == SplitBy::kTime || !events.traits.is_ordered) refuse_without_times(name);
    call.note("There are no times, so each user's last lines count as the latest");
  }
  switch (by) {
    case SplitBy::kRandom: return random_share(events, hash, amount);
    case SplitBy::kUser: return share_of_each_user(events, hash, amount);
    case SplitBy::kTime: return latest_share(events, amount);
    case SplitBy::kLast: return latest_of_each_user(events, hash, amount);
  }
  throw UsageError("{}: give one of random, user, time and last", option("by"));
}

SplitStores split_stores(const Events& marked, const std::string& name, StoreParts parts,
                         const Call& call) {
  auto [train, test] = stores_of_sides(marked, name, call.workspace(), parts);
  if (train && test) return {*std::move(train), *std::move(test)};
  throw DataError("the split leaves no {} ratings: change the fraction or the way of splitting",
                  train ? "test" : "training");
}

Split split(const Data& data, const SplitOptions& options, const Context& context) {
  Call call(context);
  validate(options);
  return call.run([&] {
    const std::string name = name_of(data);
    const Events events = load(data, call).events;
    const double amount = options.by == SplitBy::kLast
                              ? options.count.value_or(1)
                              : options.fraction.value_or(SplitOptions::kDefaultFraction);
    const Events marked = options.at.empty()
                              ? hold_out(events, options.by, amount,
                                         PairHash::of_ids(events, options.seed), name, call)
                              : hold_out_from(events, options.at, name);
    const SplitStores sides = split_stores(marked, name, StoreParts{}, call);
    return Split{Dataset({sides.train, "the training part of " + name, call.warnings()}),
                 Dataset({sides.test, "the test part of " + name, call.warnings()})};
  });
}

}  // namespace tilemf
