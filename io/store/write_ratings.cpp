#include "io/store/write_ratings.h"

#include <algorithm>
#include <functional>

#include <fmt/format.h>
#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>

#include "core/cancellation.h"
#include "core/ratings/sparse_rows.h"
#include "io/file/csv.h"
#include "io/file/in_order.h"
#include "io/file/output_file.h"
#include "io/store/build_store.h"

namespace tilemf {
namespace {

// Ratings that come in numbered parts, which any thread can fetch.
struct Parts {
  size_t count;
  std::function<void(size_t, std::vector<Rating>&)> fetch;
};

void write_csv(const Parts& parts, const IdList& users, const IdList& items, bool with_values,
               bool with_times, OutputFile& file) {
  struct Slot {
    std::vector<Rating> ratings;
    std::string text;
  };
  const auto format = [&](size_t part, Slot& slot) {
    parts.fetch(part, slot.ratings);
    std::string& text = slot.text;
    text.clear();
    for (const Rating& rating : slot.ratings) {
      const size_t start = text.size();
      append_csv_field(text, users[rating.user]);
      append_csv_field(text += ',', items[rating.item]);
      if (with_values) append_number(text += ',', rating.value);
      if (with_times) append_number(text += ',', rating.time);
      text += '\n';
      if (with_values) continue;
      // A column of counts would read back as ratings, so the line stands as often as it did.
      const size_t length = text.size() - start;
      for (auto left = static_cast<uint64_t>(rating.value); left > 1; --left) {
        text.append(text, start, length);
      }
    }
  };
  file.write(fmt::format("userId,movieId{}{}\n", with_values ? ",rating" : "",
                         with_times ? ",timestamp" : ""));
  make_in_order<Slot>(parts.count, format, [&](const Slot& slot) { file.write(slot.text); });
}

IdList numbers_from_one(uint32_t count) {
  IdList ids;
  for (uint32_t number = 1; number <= count; ++number) ids.push_back(std::to_string(number));
  return ids;
}

Parts parts_of(const Synthesizer& synthesizer) {
  constexpr uint64_t kPartRatings = 1 << 16;
  std::vector<uint32_t> bounds{0};
  const auto counts = synthesizer.user_counts();
  uint64_t ratings = 0;
  for (uint32_t user = 0; user < counts.size(); ++user) {
    ratings += counts[user];
    if (ratings < kPartRatings && user + 1 < counts.size()) continue;
    bounds.push_back(user + 1);
    ratings = 0;
  }
  return {bounds.size() - 1, [&synthesizer, bounds](size_t part, std::vector<Rating>& out) {
            out.clear();
            synthesizer.generate(bounds[part], bounds[part + 1], out);
          }};
}

}  // namespace

Store synthesize_store(const SynthShape& shape, uint64_t seed, const Workspace& workspace) {
  const Synthesizer synthesizer(shape, seed);
  const Parts parts = parts_of(synthesizer);
  RatingLog log(workspace);
  tbb::enumerable_thread_specific<std::vector<Rating>> buffers;
  workspace.with_affordable_threads(kBytesToLog, [&] {
    tbb::parallel_for(size_t{0}, parts.count, [&](size_t part) {
      throw_if_cancelled();
      parts.fetch(part, buffers.local());
      log.append(part, buffers.local(), true);
    });
  });
  return build_store(std::move(log), numbers_from_one(shape.users), numbers_from_one(shape.items));
}

void write_ratings_csv(const Store& ratings, const std::string& path) {
  tbb::enumerable_thread_specific<SparseRows<Rating>> scratch;
  const Parts stripes{ratings.users.stripes(), [&](size_t stripe, std::vector<Rating>& out) {
                        SparseRows<Rating>& rows = scratch.local();
                        gather_by_user(ratings, static_cast<uint32_t>(stripe), rows,
                                       std::identity());
                        out.assign(rows.entries().begin(), rows.entries().end());
                      }};
  OutputFile file(path);
  write_csv(stripes, *ratings.users.ids, *ratings.items.ids, ratings.stats.has_values,
            ratings.has_times(), file);
  ratings.check_unchanged();
  file.publish();
}

void write_synthetic_csv(const SynthShape& shape, uint64_t seed, const std::string& path) {
  const Synthesizer synthesizer(shape, seed);
  OutputFile file(path);
  write_csv(parts_of(synthesizer), numbers_from_one(shape.users), numbers_from_one(shape.items),
            /*with_values=*/true, /*with_times=*/true, file);
  file.publish();
}

}  // namespace tilemf
