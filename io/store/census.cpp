#include "io/store/census.h"

#include <functional>

namespace tilemf {
namespace {

void make_room(std::vector<uint32_t>& counts, uint32_t number) {
  if (number >= counts.size()) counts.resize(size_t{number} + number / 4 + 1);
}

void add_counts(std::vector<uint32_t>& totals, const std::vector<uint32_t>& counts) {
  totals.resize(std::max(totals.size(), counts.size()));
  std::ranges::transform(counts, totals, totals.begin(), std::plus());
}

}  // namespace

RecordFormat Census::add(std::span<const Event> batch) {
  uint32_t last_user = 0;
  uint32_t last_item = 0;
  EventRange own;
  for (const Event& event : batch) {
    last_user = std::max(last_user, event.user);
    last_item = std::max(last_item, event.item);
    own.add(event);
  }
  make_room(user_counts, last_user);
  make_room(item_counts, last_item);
  for (const Event& event : batch) {
    ++user_counts[event.user];
    ++item_counts[event.item];
    values.insert(event.value);
  }
  events += batch.size();
  range.merge(own);
  return {last_user + 1, last_item + 1, own};
}

void Census::merge(const Census& other) {
  events += other.events;
  add_counts(user_counts, other.user_counts);
  add_counts(item_counts, other.item_counts);
  values.merge(other.values);
  range.merge(other.range);
}

}  // namespace tilemf
