#include <numeric>

#include "apps/library/data/dataset.h"
#include "apps/library/serve/lists.h"
#include "core/model/feedback.h"
#include "core/wording.h"
#include "io/text/values.h"
#include "parallel/evaluate/fold_in.h"
#include "tilemf/titles.h"

namespace tilemf {
namespace {

// The row numbers of another matrix, such as a slice of the model's, say nothing of who they are.
std::vector<uint32_t> rows_in(const Model& model, const IdList& users) {
  const uint32_t matrix_rows = users.form.matrix_size;
  const bool has_own_numbers = matrix_rows > 0 && matrix_rows != model.user_ids().form.matrix_size;
  return has_own_numbers ? std::vector(users.size(), kUnknownRow)
                         : model.state().user_index().find_all(users);
}

}  // namespace

struct NewUsers::State {
  State(Model folded_into, FoldedUsers folded, std::string source)
      : model(std::move(folded_into)),
        users(std::move(folded)),
        index(users.factors.ids),
        rows_in_model(rows_in(model, users.factors.ids)),
        name(std::move(source)) {}

  Model model;
  FoldedUsers users;
  IdIndex index;
  std::vector<uint32_t> rows_in_model;
  std::string name;
  std::vector<Message> warnings;
};

namespace {

// Tells where the ratings of new users do not fit the model. Throws if none does. `rows` and
// `item_rows` are the model's, for the ratings' users and items.
void check_new_users(const Model::State& state, const Ratings& ratings, const Factors& users,
                     std::span<const uint32_t> rows, std::span<const uint32_t> item_rows,
                     const std::string& source, Call& call) {
  const uint64_t used = std::reduce(users.counts.begin(), users.counts.end(), uint64_t{0});
  if (used == 0) {
    throw DataError(
        "{}: the model knows none of its items; check the columns, and that ids are "
        "spelled as in training, or for titles give {}",
        source, option("titles"));
  }
  if (used < ratings.size()) {
    constexpr size_t kMostShown = 8;
    std::vector<std::string> unknown;
    for (uint32_t item = 0; item < item_rows.size() && unknown.size() < kMostShown; ++item) {
      if (item_rows[item] == kUnknownRow)
        unknown.push_back(quote_for_message((*ratings.items.ids)[item]));
    }
    const uint64_t bare = std::ranges::count(users.counts, 0);
    call.warn(fmt::format(
        "{}: left out {} of {}, whose items the model does not know, such as {}{}", source,
        grouped(ratings.size() - used), counted(ratings.size(), "rating"), fmt::join(unknown, ", "),
        bare > 0 ? fmt::format("; that leaves {} with none", counted(bare, "user")) : ""));
  }
  if (ratings.stats.has_values &&
      std::isfinite(lowest_liked(state.model.settings, state.model.stats))) {
    warn_if_off_scale(ratings.stats, state.model.stats, source, call);
  }
  if (const size_t known = rows.size() - std::ranges::count(rows, kUnknownRow); known > 0) {
    call.warn(
        fmt::format("{}: the model already has {} of its {}; their lists follow these ratings "
                    "alone, and still leave out what the model knows that they have seen",
                    source, grouped(known), counted(rows.size(), "user")));
  }
}

void match_titles(const IdList& names, const Titles& titles, std::span<uint32_t> rows, Call& call) {
  bool has_titles = false;
  for (uint32_t item = 0; item < names.size(); ++item) {
    if (rows[item] != kUnknownRow) continue;
    rows[item] = titles.find(names[item]);
    has_titles |= rows[item] != kUnknownRow;
  }
  // In a file of ids alone, a number is no title.
  for (uint32_t item = 0; has_titles && item < names.size(); ++item) {
    if (const std::optional<Message> doubt = titles.doubt_about(names[item]))
      call.warn(doubt->marked());
  }
}

// With titles, two spellings can mean one item.
void refuse_repeats(const FoldedUsers& users, const Titles& titles, const std::string& source) {
  std::vector<uint32_t> items;
  for (uint32_t user = 0; user < users.seen.rows(); ++user) {
    items.assign(users.seen[user].begin(), users.seen[user].end());
    std::ranges::sort(items);
    if (const auto twice = std::ranges::adjacent_find(items); twice != items.end()) {
      throw DataError("{}: the user {} names {} in two ways; keep one of the lines", source,
                      quote_for_message(users.factors.ids[user]),
                      quote_for_message(titles.of(*twice)));
    }
  }
}

}  // namespace

NewUsers Model::fold_in(const Data& ratings, const Titles* titles, const Context& context) const {
  Call call(context);
  return call.run([&] {
    const Store store = tilemf::load(ratings, call);
    ModelOptions own{.model = state_->model.settings.model};
    settle_model(own, store.stats, name_of(ratings));
    require_values_for(state_->model.settings.loss, store.stats, name_of(ratings));
    std::vector<uint32_t> item_rows = state_->item_index().find_all(*store.items.ids);
    if (titles != nullptr) match_titles(*store.items.ids, *titles, item_rows, call);
    const auto folded = std::make_shared<NewUsers::State>(
        *this, tilemf::fold_in(state_->model, store, item_rows), name_of(ratings));
    store.check_unchanged();
    if (titles != nullptr) refuse_repeats(folded->users, *titles, folded->name);
    check_new_users(*state_, store, folded->users.factors, folded->rows_in_model, item_rows,
                    folded->name, call);
    folded->warnings = call.warnings();
    return NewUsers(folded);
  });
}

const IdList& NewUsers::ids() const { return state_->users.factors.ids; }
const std::vector<Message>& NewUsers::warnings() const { return state_->warnings; }

FactorView NewUsers::factors() const {
  return view_of(state_->users.factors, state_->model.state().model.settings.rank);
}

Lists NewUsers::recommend(std::span<const std::string_view> users, const ListOptions& options,
                          const Context& context) const {
  Call call(context);
  const Model::State& model = state_->model.state();
  const FoldedUsers& folded = state_->users;
  const auto left_out = [&](uint32_t user) {
    std::array<std::span<const uint32_t>, 3> items{folded.seen[user]};
    if (const uint32_t known = state_->rows_in_model[user]; known != kUnknownRow) {
      items = {folded.seen[user], model.seen.rows()[known], model.held_out_of(known)};
    }
    return items;
  };
  const auto ratings = [&](uint32_t user) {
    return std::vector(folded.ratings[user].begin(), folded.ratings[user].end());
  };
  const auto find = [&](std::string_view id) { return state_->index.find(id); };
  return call.run([&] {
    return recommend_to({folded.factors, state_->name, "", find, left_out, ratings}, users, model,
                        options, call);
  });
}

}  // namespace tilemf
