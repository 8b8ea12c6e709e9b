#include "io/store/id_dictionary.h"

#include <array>
#include <cstring>

#include "core/error.h"
#include "core/limits.h"
#include "core/random.h"

namespace tilemf {
namespace {

constexpr uint64_t kHashed = uint64_t{1} << 63;

// An id of 1 to 7 bytes is its own key, with its length, from loads that may overlap.
inline uint64_t key_of(std::string_view id) {
  const size_t size = id.size();
  if (size >= sizeof(uint64_t)) return std::hash<std::string_view>()(id) | kHashed;
  const auto part = [&]<class Word>(Word word, size_t at) {
    std::memcpy(&word, id.data() + at, sizeof word);
    return uint64_t{word} << 8 * at;
  };
  const uint64_t bytes =
      size >= 4 ? part(uint32_t{}, 0) | part(uint32_t{}, size - 4)
                : part(uint8_t{}, 0) | part(uint8_t{}, size / 2) | part(uint8_t{}, size - 1);
  return bytes | uint64_t{size} << 56;
}

size_t home_of(uint64_t key) {
  const uint64_t product = key * kGoldenGamma;
  return (product ^ product >> 32) * kGoldenGamma >> 32;
}

}  // namespace

IdDictionary::IdDictionary(std::string what)
    : what_(std::move(what)), table_(&tables_.emplace_back(size_t{1} << 14)) {}

inline uint32_t IdDictionary::find(uint64_t key, std::string_view id) const {
  Table& table = *table_.load(std::memory_order_acquire);
  const size_t mask = table.size() - 1;
  for (size_t place = home_of(key);; ++place) {
    Entry& entry = table[place & mask];
    const uint64_t held = std::atomic_ref(entry.key).load(std::memory_order_acquire);
    if (held == key && (key < kHashed || texts_[entry.number] == id)) return entry.number;
    if (held == 0) return kUnknownRow;
  }
}

void IdDictionary::number_all(std::span<const TextRow> rows, std::string_view TextRow::*id,
                              std::span<Event> events, uint32_t Event::*number) {
  // The table outgrows the cache, so a group's entries are all fetched before the first is read.
  std::array<uint64_t, 64> keys{};
  uint64_t last_key = 0;
  uint32_t last_number = 0;
  for (size_t first = 0; first < rows.size(); first += keys.size()) {
    const size_t size = std::min(keys.size(), rows.size() - first);
    const Table& table = *table_.load(std::memory_order_acquire);
    const Entry* const entries = table.data();
    const size_t mask = table.size() - 1;
    for (size_t at = 0; at < size; ++at) {
      keys[at] = key_of(rows[first + at].*id);
      __builtin_prefetch(&entries[home_of(keys[at]) & mask]);
    }
    for (size_t at = 0; at < size; ++at) {
      // Most sources are in order of user, or of item.
      if (keys[at] != last_key || last_key >= kHashed) {
        const std::string_view& text = rows[first + at].*id;
        last_key = keys[at];
        last_number = find(last_key, text);
        if (last_number == kUnknownRow) last_number = insert(last_key, text);
      }
      events[first + at].*number = last_number;
    }
  }
}

uint32_t IdDictionary::insert(uint64_t key, std::string_view id) {
  const std::scoped_lock lock(mutex_);
  if (const uint32_t found = find(key, id); found != kUnknownRow) return found;
  if (texts_.size() == kMaxRows) {
    throw DataError("{} number more than the limit of {}; train on a part of them", what_,
                    kMaxRows);
  }
  const auto number = static_cast<uint32_t>(texts_.size());
  if (const Table& old = tables_.back(); number == old.size() / 2) {
    Table& larger = tables_.emplace_back(2 * old.size());
    // In the order of their numbers: common ids come early, and so keep their home places.
    for (uint32_t at = 0; at < number; ++at) put(larger, {key_of(texts_[at]), at});
    table_.store(&larger, std::memory_order_release);
  }
  texts_.emplace_back(id);
  put(tables_.back(), {key, number});
  return number;
}

void IdDictionary::put(Table& table, const Entry& entry) {
  const size_t mask = table.size() - 1;
  size_t place = home_of(entry.key) & mask;
  while (table[place].key != 0) place = (place + 1) & mask;
  table[place].number = entry.number;
  std::atomic_ref(table[place].key).store(entry.key, std::memory_order_release);
}

uint64_t IdDictionary::bytes() const {
  uint64_t total = 0;
  for (const Table& table : tables_) total += table.size() * sizeof(Entry);
  // A text is counted twice, for ids() copies it.
  for (const std::string& id : texts_)
    total += sizeof(std::string) + sizeof(uint64_t) + 2 * id.size();
  return total;
}

IdList IdDictionary::ids() const {
  IdList list;
  for (const std::string& id : texts_) list.push_back(id);
  return list;
}

}  // namespace tilemf
