// Rows that are new since training, and known by their features alone.
#include "apps/library/data/features.h"
#include "apps/library/serve/model.h"
#include "core/memory_need.h"
#include "core/model/feedback.h"
#include "core/printable.h"
#include "core/wording.h"
#include "io/features/encode.h"

namespace tilemf {
namespace {

// One side of a model, and the table that adds to it, if there is one.
class GrowingSide {
 public:
  GrowingSide(const Factors& factors, const std::optional<FeatureSource>& source, FeatureSide side,
              const TextOptions& options, const std::string& model, Call& call)
      : old_(factors) {
    if (!source) return;
    const bool of_users = side == FeatureSide::kUsers;
    if (!factors.feature_map) {
      const std::string given = option(of_users ? "user_features" : "item_features");
      throw DataError("{} was trained without {}: train it with that, or leave it out here", model,
                      given);
    }
    const IdIndex trained(factors.ids);
    table_ = encode_features(load_features(*source, side, options), factors.feature_map->encoding,
                             &trained);
    features_.emplace(*table_, factors.ids);
    const uint32_t added = ids().size() - factors.rows();
    call.note(
        fmt::format("Adding {} from {}{}", counted(added, of_users ? "new user" : "new item"),
                    printable(table_->source),
                    added < table_->ids.size() ? "; the model keeps the others as they are" : ""));
    for (const std::string& warning : table_->warnings) call.warn(warning);
  }
  GrowingSide(const GrowingSide&) = delete;
  GrowingSide& operator=(const GrowingSide&) = delete;

  const IdList& ids() const { return features_ ? features_->ids() : old_.ids; }

  void fill(Factors& grown, uint32_t rank) const {
    for (uint32_t row = old_.rows(); row < grown.rows(); ++row) {
      throw_if_cancelled();
      old_.feature_map.value().apply(features_.value().of(row), {grown.row(row), rank},
                                     grown.biases[row]);
    }
  }

 private:
  const Factors& old_;
  std::optional<FeatureRows> table_;
  std::optional<SideFeatures> features_;
};

SparseRows<uint32_t> with_more_rows(const SparseRows<uint32_t>& old, uint32_t rows) {
  if (old.rows() == 0) return {};
  std::vector<uint32_t> counts(rows);
  for (uint32_t row = 0; row < old.rows(); ++row)
    counts[row] = static_cast<uint32_t>(old[row].size());
  SparseRows<uint32_t> longer(counts);
  for (uint32_t row = 0; row < old.rows(); ++row) {
    for (const uint32_t item : old[row]) longer.push_back(row, item);
  }
  return longer;
}

}  // namespace

Model Model::with_new_rows(const FeatureSources& features, const Context& context) const {
  if (!features.any()) return *this;
  Call call(context);
  return call.run([&] {
    const State& old = *state_;
    old.check_unchanged();
    const uint32_t rank = old.model.settings.rank;
    const GrowingSide users(old.model.users, features.users, FeatureSide::kUsers, features.options,
                            old.name, call);
    const GrowingSide items(old.model.items, features.items, FeatureSide::kItems, features.options,
                            old.name, call);
    require_memory_for("adding rows to", old.name,
                       factor_bytes(uint64_t{users.ids().size()} + items.ids().size(), rank),
                       call.memory());
    Factorization model = old.model.with_rows(users.ids(), items.ids());
    users.fill(model.users, rank);
    items.fill(model.items, rank);

    const std::vector<uint32_t>& counts = model.users.counts;
    SparseRows<float> values;
    if (keeps_values(model.settings)) values = {counts, old.seen.values().entries()};
    SeenItems seen({counts, old.seen.rows().entries()}, state_, std::move(values));
    SparseRows<uint32_t> held_out = with_more_rows(old.held_out, model.users.rows());
    return Model(std::make_shared<const State>(
        TrainedModel{std::move(model), old.history, std::move(seen), std::move(held_out)},
        old.name));
  });
}

}  // namespace tilemf
