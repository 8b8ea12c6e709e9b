#include "core/families/family.h"
#include "parallel/features/unrated_rows.h"
#include "parallel/train/training.h"
#include "parallel/train/warm_start.h"

namespace tilemf {
namespace {

uint64_t model_bytes(const Task& task) {
  const WarmStart* const warm = task.warm_start;
  const IdList& users = warm != nullptr ? warm->user_ids() : *task.ratings.users.ids;
  const IdList& items = warm != nullptr ? warm->item_ids() : *task.ratings.items.ids;
  const uint64_t rows = uint64_t{users.size()} + items.size();
  constexpr uint64_t kBesidesFactors = 16;  // a row's bias, count and id bound
  uint64_t bytes = factor_bytes(rows, task.settings.rank) + rows * kBesidesFactors +
                   users.text.size() + items.text.size();
  for (const ExtraShape& extra :
       family_of(task.settings.model).extra_shapes(task.settings, items.size())) {
    bytes += extra.size * sizeof(float);
  }
  return bytes;
}

}  // namespace

uint64_t bytes_for_run(const Task& task, bool with_patience) {
  return (with_patience ? 2 : 1) * (model_bytes(task) + bytes_for_features(task)) +
         learner_factory(task.settings.model).bytes_needed(task);
}

void require_memory(const Task& task, bool with_patience, uint64_t usable) {
  const Settings& settings = task.settings;
  const uint64_t needed = bytes_for_run(task, with_patience);
  if (needed <= usable) return;
  throw OutOfMemory(
      "training {} at rank {} needs {} MiB of memory, and this process can get {} MiB: lower {}{}",
      name_of(settings.model), settings.rank, (needed >> 20) + 1, usable >> 20, option("rank"),
      with_patience ? fmt::format(", or drop {}, which keeps a second model", option("patience"))
                    : "");
}

}  // namespace tilemf
