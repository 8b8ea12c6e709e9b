#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "tilemf/context.h"
#include "tilemf/options.h"

namespace tilemf {

// Ratings that a call reads itself, once it has checked its options. It keeps only what it needs.
struct DataFile {
  std::string path;
  TextOptions options{};
  std::vector<std::string> further_paths{};  // more parts of the same table
};

// The pairs or the events of a Dataset, as columns.
struct RatingRows {
  std::vector<uint32_t> users;  // rows of user_ids()
  std::vector<uint32_t> items;
  std::vector<float> values;   // for interactions, how often each occurred
  std::vector<int64_t> times;  // rounded down; empty without times
  std::vector<uint32_t>
      time_fractions{};  // the rest, in billionths; empty where all times are whole
};

// A log of ratings or interactions, laid out for training. It never changes, copies share it, and
// any thread may use it. It keeps every event. Unless told otherwise, a repeated pair's rating is
// its latest, or without times its last; and a pair without a value counts its repeats.
class TILEMF_API Dataset {
 public:
  // A store, which is mapped; a text table, compressed or not; a folder of its parts; a MovieLens
  // zip or folder; or "-" for standard input.
  static Dataset read(const std::string& path, const TextOptions& options = {},
                      const Context& context = {});
  static Dataset read(const DataFile& file, const Context& context = {});
  static Dataset from_columns(const RatingColumns& columns, const ColumnOptions& options = {},
                              const Context& context = {});
  // For more ratings than memory. `next` is called on the caller's thread.
  static Dataset from_batches(const NextBatch& next, const ColumnOptions& options = {},
                              const Context& context = {});
  // An empty table, which the functions above refuse. It serves a warm start, fold_in() and `seen`.
  static Dataset without_rows(const ColumnOptions& options = {});

  DataSummary summary() const;
  const IdList& user_ids() const;
  const IdList& item_ids() const;
  bool has_times() const;
  // Each pair once, with its latest time, in no particular order.
  RatingRows rows(const Context& context = {}) const;
  // Each event, user after user, and each user's oldest first.
  RatingRows events(const Context& context = {}) const;
  // The numbers of user stripes and item stripes.
  std::array<uint32_t, 2> grid() const;
  // From reading it.
  const std::vector<Message>& warnings() const;

  // As a store, or as CSV with a line for each event. Like every output, the file appears whole or
  // not at all.
  void save(const std::string& path, const Context& context = {}) const;
  void save_csv(const std::string& path, const Context& context = {}) const;

  struct TILEMF_INTERNAL State;  // for the library's own use
  TILEMF_INTERNAL explicit Dataset(State state);
  const State& state() const { return *state_; }

 private:
  std::shared_ptr<const State> state_;
};

using Data = std::variant<Dataset, DataFile>;

// A table that describes users or items, with the ids first or under a usual name: the path of a
// file, or of a MovieLens zip or folder; or its columns.
using FeatureSource = std::variant<std::string, std::vector<NamedColumn>>;

struct FeatureSources {
  std::optional<FeatureSource> users{};
  std::optional<FeatureSource> items{};
  TextOptions options{};  // only the encoding and the escape count

  bool any() const { return users || items; }
};

enum class SplitBy { kRandom, kUser, kTime, kLast };

constexpr std::array<std::string_view, 4> names_of(SplitBy /*unused*/) {
  return {"random", "user", "time", "last"};
}

struct SplitOptions {
  static constexpr double kDefaultFraction = 0.1;

  // Random pairs, a random share of each user's, the latest events, or each user's latest.
  // The default is the first.
  std::optional<SplitBy> by{};
  std::optional<double> fraction{};
  std::optional<uint32_t> count{};  // in its place under kLast; 1 by default
  uint64_t seed = kDefaultSeed;
  // In place of all these: the test set is everything from this date or number on.
  std::string at{};
};

struct Split {
  Dataset train;
  Dataset test;
};

TILEMF_API Split split(const Data& data, const SplitOptions& options = {},
                       const Context& context = {});

}  // namespace tilemf
