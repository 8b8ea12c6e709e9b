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

// Ratings that are already in memory, one a row. An id is UTF-8 text of 1 to 1,024 bytes.
struct RatingColumns {
  std::span<const std::string_view> users;
  std::span<const std::string_view> items;
  std::span<const float> values{};         // empty for interactions, of which each row counts 1
  std::span<const int64_t> times{};        // may be empty
  std::optional<Duplicates> duplicates{};  // by default the latest value, or the sum of bare pairs
};

// Ratings that a call reads itself, once it has checked its options. It keeps only what it needs.
struct DataFile {
  std::string path;
  TextOptions options{};
  std::vector<std::string> further_paths{};  // more parts of the same table
};

// Ratings or interactions, laid out for training. It never changes, copies share it, and any thread
// may use it. Unless told otherwise, it keeps the latest rating of a repeated pair, or without
// times the last; and it counts the repeats of a pair without a value.
class Dataset {
 public:
  // A store, which is mapped; a text table, compressed or not; a folder of its parts; a MovieLens
  // zip or folder; or "-" for standard input.
  static Dataset read(const std::string& path, const TextOptions& options = {},
                      const Context& context = {});
  static Dataset read(const DataFile& file, const Context& context = {});
  static Dataset from_columns(const RatingColumns& columns, const Context& context = {});

  DataSummary summary() const;
  const IdList& user_ids() const;
  const IdList& item_ids() const;
  bool has_times() const;
  // The numbers of user stripes and item stripes.
  std::array<uint32_t, 2> grid() const;
  // From reading it.
  const std::vector<Message>& warnings() const;

  // As a store, or as CSV. Like every output, the file appears whole or not at all.
  void save(const std::string& path, const Context& context = {}) const;
  void save_csv(const std::string& path, const Context& context = {}) const;

  struct State;  // for the library's own use
  explicit Dataset(State state);
  const State& state() const { return *state_; }

 private:
  std::shared_ptr<const State> state_;
};

using Data = std::variant<Dataset, DataFile>;

// Tables that describe users or items, with the id in their first column; or a MovieLens zip or
// folder. A path is empty where there is none.
struct FeatureFiles {
  std::string users{};
  std::string items{};
  TextOptions options{};  // only the encoding and the escape count

  bool any() const { return !users.empty() || !items.empty(); }
};

enum class SplitBy { kRandom, kUser, kTime, kLast };

constexpr std::array<std::string_view, 4> names_of(SplitBy /*unused*/) {
  return {"random", "user", "time", "last"};
}

struct SplitOptions {
  static constexpr double kDefaultFraction = 0.1;

  // Any ratings, a share of each user's, the latest, or each user's latest.
  SplitBy by = SplitBy::kRandom;
  std::optional<double> fraction{};
  std::optional<uint32_t> count{};  // in its place under kLast; 1 by default
  uint64_t seed = kDefaultSeed;
};

struct Split {
  Dataset train;
  Dataset test;
};

Split split(const Data& data, const SplitOptions& options = {}, const Context& context = {});

}  // namespace tilemf
