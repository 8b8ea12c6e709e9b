#include "io/store/build_store.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/buffer.h"
#include "core/ratings/stripe_encoder.h"
#include "io/file/in_order.h"
#include "io/file/mapped_file.h"
#include "io/file/spill_file.h"
#include "io/store/merge_repeats.h"
#include "io/store/striped_ratings.h"
#include "io/store/value_codes.h"

namespace tilemf {
namespace {

// An array that grows up to a known size, in memory or in a file.
template <class T>
class Column {
 public:
  // Room that stays unused is never touched. With a folder, there is no room in memory at all.
  Column(size_t capacity, const std::string* folder) : memory_(folder != nullptr ? 0 : capacity) {
    if (folder != nullptr && capacity > 0) file_.emplace(*folder);
  }

  size_t size() const { return size_; }

  void append(std::span<const T> more) {
    if (file_) {
      file_->append(as_bytes(more));
    } else {
      std::ranges::copy(more, memory_.begin() + size_);
    }
    size_ += more.size();
  }

  std::span<const T> finish() {
    if (!file_) return {memory_.data(), size_};
    return {reinterpret_cast<const T*>(mapping_.emplace(file_->path()).bytes().data()), size_};
  }

 private:
  Buffer<T> memory_;
  std::optional<SpillFile> file_;
  std::optional<MappedFile> mapping_;
  size_t size_ = 0;
};

// Sums of values, which stripes can merge without losing a small spread around a large mean.
struct Moments {
  double count = 0;
  double sum = 0;
  double squared_deviations = 0;
  float min = INFINITY;
  float max = -INFINITY;

  static Moments of(std::span<const float> values) {
    Moments result{.count = static_cast<double>(values.size())};
    for (const float value : values) {
      result.sum += value;
      result.min = std::min(result.min, value);
      result.max = std::max(result.max, value);
    }
    const double mean = result.sum / result.count;
    for (const float value : values) result.squared_deviations += (value - mean) * (value - mean);
    return result;
  }

  void merge(const Moments& other) {
    const double gap = count > 0 ? other.sum / other.count - sum / count : 0;
    squared_deviations +=
        other.squared_deviations + gap * gap * count * other.count / (count + other.count);
    count += other.count;
    sum += other.sum;
    min = std::min(min, other.min);
    max = std::max(max, other.max);
  }
};

// One stripe on its way through the pipeline. Its memory serves many stripes in turn.
struct StripeJob {
  static constexpr uint64_t kBytesPerRating = 96;

  std::vector<Rating> ratings;
  StripeEncoder encoder;
  EncodedStripe encoded;
  std::vector<uint8_t> codes;
  std::vector<uint32_t> times_low;
  std::vector<uint32_t> times_high;
  Moments moments;
};

class StoreParts {
 public:
  // The columns go to files in `folder`, unless it is null.
  StoreParts(std::shared_ptr<StorePlan> plan, const std::string* folder)
      : plan_(std::move(plan)),
        has_times_(census_.has_times),
        has_high_times_(census_.has_high_times()),
        user_column_(census_.ratings, folder),
        item_column_(census_.ratings, folder),
        codes_(census_.levels.empty() ? 0 : census_.ratings, folder),
        values_(census_.levels.empty() ? census_.ratings : census_.levels.size(), folder),
        times_low_(has_times_ ? census_.ratings : 0, folder),
        times_high_(has_high_times_ ? census_.ratings : 0, folder) {
    values_.append(census_.levels);
    for (const float level : census_.levels) code_of_.insert(level);
  }

  void fill(StripedRatings& ratings, const Workspace& workspace) {
    // One thread has two jobs under way, and each further thread one more.
    const uint64_t bytes_each = 2 * users_.ratings_in_largest_stripe() * StripeJob::kBytesPerRating;
    workspace.with_affordable_threads(bytes_each, [&] {
      make_in_order<StripeJob>(
          users_.stripes(),
          [&](size_t stripe, StripeJob& job) {
            encode(stripe, ratings.read_stripe(static_cast<uint32_t>(stripe), job.ratings), job);
          },
          [&](const StripeJob& job) { append(job); });
    });
    block_starts_.push_back(end());
  }

  Ratings finish() {
    return {.stats = {.ratings = end().rating,
                      .duplicates = duplicates_,
                      .mean = std::clamp<double>(moments_.sum / moments_.count, moments_.min,
                                                 moments_.max),
                      .deviation = std::sqrt(moments_.squared_deviations / moments_.count),
                      .min = moments_.min,
                      .max = moments_.max,
                      .has_values = census_.rule.has_values,
                      .duplicates_summed = census_.rule.sums && duplicates_ > 0},
            .users = users_.view(),
            .items = items_.view(),
            .block_starts = block_starts_,
            .user_column = user_column_.finish(),
            .item_column = item_column_.finish(),
            .codes = codes_.finish(),
            .values = values_.finish(),
            .times_low = times_low_.finish(),
            .times_high = times_high_.finish()};
  }

 private:
  BlockStart end() const { return {user_column_.size(), item_column_.size()}; }

  void encode(size_t stripe, std::span<const Rating> ratings, StripeJob& job) const {
    const uint32_t first = users_.bounds[stripe];
    job.encoder.encode(ratings, has_times_, first, users_.bounds[stripe + 1] - first, items_.bounds,
                       job.encoded);
    job.moments = Moments::of(job.encoded.values);
    const auto derive = [](bool wanted, const auto& from, auto& to, auto function) {
      to.resize(wanted ? from.size() : 0);
      if (wanted) std::ranges::transform(from, to.begin(), function);
    };
    derive(!code_of_.empty(), job.encoded.values, job.codes,
           [&](float value) { return code_of_.find(value); });
    derive(has_times_, job.encoded.times, job.times_low,
           [](int64_t time) { return static_cast<uint32_t>(time); });
    derive(has_high_times_, job.encoded.times, job.times_high,
           [](int64_t time) { return static_cast<uint32_t>(time >> 32); });
  }

  void append(const StripeJob& job) {
    for (const BlockStart& start : job.encoded.block_starts) {
      block_starts_.push_back({end().rating + start.rating, end().item + start.item});
    }
    user_column_.append(job.encoded.users);
    item_column_.append(job.encoded.items);
    codes_.append(job.codes);
    if (code_of_.empty()) values_.append(job.encoded.values);
    times_low_.append(job.times_low);
    times_high_.append(job.times_high);
    moments_.merge(job.moments);
    duplicates_ += job.encoded.repeats.size();
    for (const Rating& repeat : job.encoded.repeats) {
      --users_.counts[repeat.user];
      --items_.counts[repeat.item];
    }
  }

  std::shared_ptr<StorePlan> plan_;
  const Census& census_ = plan_->census;
  PlannedAxis& users_ = plan_->users;
  PlannedAxis& items_ = plan_->items;
  bool has_times_;
  bool has_high_times_;
  ValueCodes code_of_;
  std::vector<BlockStart> block_starts_;
  Column<uint16_t> user_column_;
  Column<uint16_t> item_column_;
  Column<uint8_t> codes_;
  Column<float> values_;
  Column<uint32_t> times_low_;
  Column<uint32_t> times_high_;
  Moments moments_;
  uint64_t duplicates_ = census_.merged_repeats;
};

}  // namespace

Store build_store(StripedRatings& ratings, const Workspace& workspace, bool spill) {
  const auto parts =
      std::make_shared<StoreParts>(ratings.share_plan(), spill ? &workspace.folder : nullptr);
  parts->fill(ratings, workspace);
  return {parts->finish(), parts, spill};
}

Store build_store(RatingLog log, const IdList& users, const IdList& items) {
  const Workspace workspace = log.workspace();
  StripedRatings ratings(std::move(log), users, items);
  // The encoder drops repeats as it goes, but sums must be known before values get their codes.
  if (ratings.plan().census.rule.sums) merge_repeats(ratings, workspace);
  return build_store(ratings, workspace, ratings.plan().column_bytes() > workspace.for_columns());
}

}  // namespace tilemf
