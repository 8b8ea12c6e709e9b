// Lists for known users, for new users, and of similar items.

#include <numeric>

#include "apps/library/data/dataset.h"
#include "apps/library/serve/model.h"
#include "core/model/feedback.h"
#include "core/ranking/candidates.h"
#include "core/wording.h"
#include "io/text/values.h"
#include "parallel/evaluate/fold_in.h"

namespace tilemf {

struct NewUsers::State {
  State(Model folded_into, FoldedUsers folded, std::string source)
      : model(std::move(folded_into)),
        users(std::move(folded)),
        index(users.factors.ids),
        name(std::move(source)) {}

  Model model;
  FoldedUsers users;
  IdIndex index;
  std::string name;
  std::vector<Message> warnings;
};

namespace {

// Ids that a caller may ask for, and what to say of one that is not among them.
struct IdSource {
  const IdIndex& index;
  std::string_view example;
  std::string_view owner;
  std::string_view noun;
  std::string_view remedy{};

  std::vector<uint32_t> rows_of(std::span<const std::string_view> ids) const {
    std::vector<uint32_t> rows;
    for (const std::string_view id : ids) {
      if (rows.emplace_back(index.find(id)) != kUnknownRow) continue;
      throw DataError(
          "{}: it has no {} '{}'; give an id as the training ratings spell it, such as '{}'{}",
          owner, noun, excerpt(id), excerpt(example), remedy);
    }
    return rows;
  }
};

Lists recommend_rows(const Model::State& state, const UserView& users,
                     std::span<const uint32_t> rows, const ListOptions& options, const Call& call) {
  const uint32_t min_ratings = state.min_ratings(options);
  const auto recommender = state.recommender(min_ratings, call.kernels().isa);
  Lists lists{std::vector<Ranking>(rows.size()), min_ratings,
              static_cast<uint32_t>(recommender->candidates().size())};
  for_each_range(rows.size(), recommender->batch_users(options.top), [&](size_t begin, size_t end) {
    std::ranges::move(recommender->recommend(users, rows.subspan(begin, end - begin), options.top),
                      &lists.rankings[begin]);
  });
  state.check_unchanged();
  return lists;
}

// Tells where the ratings of new users do not fit the model. Throws if none does.
void check_new_users(const Model::State& state, const Ratings& ratings, const Factors& users,
                     const std::string& source, Call& call) {
  const uint64_t used = std::reduce(users.counts.begin(), users.counts.end(), uint64_t{0});
  if (used == 0) {
    throw DataError(
        "{}: the model knows none of its items; check the columns, and that ids are "
        "spelled as in training",
        source);
  }
  if (used < ratings.size()) {
    call.warn(fmt::format(
        "{}: left out {} of {}, whose items the model does not know; that leaves {} with none",
        source, grouped(ratings.size() - used), counted(ratings.size(), "rating"),
        counted(std::ranges::count(users.counts, 0), "user")));
  }
  if (ratings.stats.has_values &&
      std::isfinite(lowest_liked(state.model.settings, state.model.stats))) {
    warn_if_off_scale(ratings.stats, state.model.stats, source, call);
  }
  const std::vector<uint32_t> rows = state.user_index().find_all(users.ids);
  if (const size_t known = rows.size() - std::ranges::count(rows, kUnknownRow); known > 0) {
    call.warn(
        fmt::format("{}: the model already has {} of its {}; their lists follow these ratings "
                    "alone, so it should hold all their ratings",
                    source, grouped(known), counted(rows.size(), "user")));
  }
}

}  // namespace

Lists Model::recommend(std::span<const std::string_view> users, const ListOptions& options,
                       const Context& context) const {
  const Call call(context);
  return call.run([&] {
    const std::string remedy = ", or give a new user's ratings with " + option("ratings");
    const IdSource ids{state_->user_index(), user_ids()[0], state_->name, "user", remedy};
    const UserView view{state_->model.users, state_->seen.rows(),
                        state_->held_out.rows() > 0 ? &state_->held_out : nullptr};
    return recommend_rows(*state_, view, ids.rows_of(users), options, call);
  });
}

Lists Model::similar(std::span<const std::string_view> items, const ListOptions& options,
                     const Context& context) const {
  return Call(context).run([&] {
    const uint32_t min_ratings = state_->min_ratings(options);
    const std::vector<uint32_t> rows =
        IdSource{state_->item_index(), item_ids()[0], state_->name, "item"}.rows_of(items);
    const std::vector<uint32_t> candidates = state_->candidates(min_ratings);
    Lists lists{std::vector<Ranking>(rows.size()), min_ratings,
                static_cast<uint32_t>(candidates.size())};
    for_each_index(rows.size(), [&](size_t at) {
      lists.rankings[at] = similar_items(state_->model.items, candidates, rows[at], options.top);
    });
    return lists;
  });
}

NewUsers Model::fold_in(const Data& ratings, const Context& context) const {
  Call call(context);
  return call.run([&] {
    const Store store = tilemf::load(ratings, call);
    ModelOptions own{.model = state_->model.settings.model};
    settle_model(own, store.stats, name_of(ratings));
    const std::vector<uint32_t> item_rows = state_->item_index().find_all(*store.items.ids);
    const auto folded = std::make_shared<NewUsers::State>(
        *this, tilemf::fold_in(state_->model, store, item_rows), name_of(ratings));
    store.check_unchanged();
    check_new_users(*state_, store, folded->users.factors, folded->name, call);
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
  const Call call(context);
  return call.run([&] {
    const IdSource source{state_->index, ids()[0], state_->name, "user"};
    return recommend_rows(state_->model.state(), {state_->users.factors, state_->users.seen},
                          source.rows_of(users), options, call);
  });
}

}  // namespace tilemf
