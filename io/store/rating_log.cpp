#include "io/store/rating_log.h"

#include <algorithm>
#include <mutex>
#include <vector>

#include <tbb/enumerable_thread_specific.h>

#include "io/store/census.h"
#include "io/store/rating_parts.h"
#include "io/store/tape.h"

namespace tilemf {

struct RatingLog::State {
  struct Batch {
    uint64_t sequence = 0;
    size_t size = 0;
    RecordFormat format;
    Extent extent;
  };

  explicit State(const Workspace& where) : workspace(where), budget(where), tape(budget) {}

  Workspace workspace;
  TapeBudget budget;
  Tape tape;
  CensusTaker census;
  ValueRule rule;
  tbb::enumerable_thread_specific<std::vector<std::byte>> scratch;
  std::mutex mutex;
  std::vector<Batch> batches;
};

RatingLog::RatingLog(const Workspace& workspace) : state_(std::make_unique<State>(workspace)) {}
RatingLog::RatingLog(RatingLog&&) noexcept = default;
RatingLog::~RatingLog() = default;

const Workspace& RatingLog::workspace() const { return state_->workspace; }

const TapeBudget& RatingLog::budget() const { return state_->budget; }

void RatingLog::append(uint64_t sequence, std::span<const Rating> batch, bool has_times) {
  if (batch.empty()) return;
  const RecordFormat format = state_->census.add(batch, has_times);
  const std::span records =
      room_in(state_->scratch.local(), batch.size() * format.bytes() + RecordFormat::kSlack);
  format.pack_all(batch, 0, records.data());
  Extent extent = state_->tape.append(records);
  const std::scoped_lock lock(state_->mutex);
  state_->batches.push_back({sequence, batch.size(), format, std::move(extent)});
}

void RatingLog::set_rule(ValueRule rule) { state_->rule = std::move(rule); }

Census RatingLog::close(uint32_t users, uint32_t items) {
  state_->tape.close();
  std::ranges::sort(state_->batches, {}, &State::Batch::sequence);
  Census census = state_->census.finish(users, items);
  census.rule = state_->rule;
  return census;
}

RatingParts RatingLog::batches() {
  State* const log = state_.get();
  RatingParts parts;
  for (const State::Batch& batch : log->batches) parts.sizes.push_back(batch.size);
  parts.fetch = [log](size_t part, std::span<Rating> out) {
    const State::Batch& batch = log->batches[part];
    const size_t bytes = batch.size * batch.format.bytes() + RecordFormat::kSlack;
    batch.format.unpack_all(batch.extent.read(0, bytes, log->scratch.local()), 0, out);
  };
  parts.release = [log](size_t part) { log->batches[part].extent = {}; };
  return parts;
}

}  // namespace tilemf
