// Ratings on their way into a store are kept as records, with no more bytes than they need.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "core/ratings/ratings.h"

namespace tilemf {

// What the values and times of some ratings span. Values count by their bits.
struct RatingRange {
  uint32_t least_value = UINT32_MAX;
  uint32_t most_value = 0;
  uint32_t value_bits = 0;  // those that any value has set
  int64_t earliest = INT64_MAX;
  int64_t latest = INT64_MIN;

  void add(const Rating& rating) {
    const auto bits = std::bit_cast<uint32_t>(rating.value);
    merge({bits, bits, bits, rating.time, rating.time});
  }
  void merge(const RatingRange& other) {
    least_value = std::min(least_value, other.least_value);
    most_value = std::max(most_value, other.most_value);
    value_bits |= other.value_bits;
    earliest = std::min(earliest, other.earliest);
    latest = std::max(latest, other.latest);
  }
};

// A record has a user, an item, a value and a time, each as its distance from the least. Values
// also lose the low bits that are 0 in all, so half stars take one byte.
class RecordFormat {
 public:
  // Fields are moved as whole words, which reach up to this far past a record.
  static constexpr size_t kSlack = sizeof(uint64_t);

  RecordFormat() = default;
  // For users and items below these bounds. Times that are not kept come back as 0.
  RecordFormat(uint32_t users, uint32_t items, const RatingRange& range, bool keeps_times)
      : least_value_(range.least_value),
        value_shift_(std::countr_zero(range.value_bits | 1U << 31)),
        earliest_(keeps_times ? range.earliest : 0) {
    user_ = add_field(users - 1);
    item_ = add_field(items - 1);
    value_ = add_field((range.most_value - least_value_) >> value_shift_);
    time_ = add_field(keeps_times ? static_cast<uint64_t>(range.latest) - earliest_ : 0);
  }

  size_t bytes() const { return bytes_; }

  void pack(const Rating& rating, std::byte* record) const {
    // In the order of their places, for each word spills over the next field.
    user_.put(record, rating.user);
    item_.put(record, rating.item);
    value_.put(record, (std::bit_cast<uint32_t>(rating.value) - least_value_) >> value_shift_);
    time_.put(record, static_cast<uint64_t>(rating.time) - earliest_);
  }

  // In these two, the records count users from `first_user`.
  void pack_all(std::span<const Rating> ratings, uint32_t first_user, std::byte* record) const {
    const RecordFormat format = *this;  // which the writes below cannot alias
    for (Rating rating : ratings) {
      rating.user -= first_user;
      format.pack(rating, record);
      record += format.bytes_;
    }
  }

  void unpack_all(const std::byte* record, uint32_t first_user, std::span<Rating> ratings) const {
    const RecordFormat format = *this;
    for (Rating& rating : ratings) {
      const auto value = static_cast<uint32_t>(format.value_.get(record));
      rating = {first_user + static_cast<uint32_t>(format.user_.get(record)),
                static_cast<uint32_t>(format.item_.get(record)),
                std::bit_cast<float>(format.least_value_ + (value << format.value_shift_)),
                static_cast<int64_t>(format.earliest_ + format.time_.get(record))};
      record += format.bytes_;
    }
  }

 private:
  static_assert(std::endian::native == std::endian::little);

  struct Place {
    size_t offset = 0;
    uint64_t mask = 0;

    void put(std::byte* record, uint64_t word) const {
      std::memcpy(record + offset, &word, sizeof word);
    }
    uint64_t get(const std::byte* record) const {
      uint64_t word = 0;
      std::memcpy(&word, record + offset, sizeof word);
      return word & mask;
    }
  };

  Place add_field(uint64_t largest) {
    const size_t size = (std::bit_width(largest) + 7) / 8;
    const Place place{bytes_, size == 0 ? 0 : UINT64_MAX >> (64 - 8 * size)};
    bytes_ += size;
    return place;
  }

  uint32_t least_value_ = 0;
  int value_shift_ = 0;
  uint64_t earliest_ = 0;
  size_t bytes_ = 0;
  Place user_;
  Place item_;
  Place value_;
  Place time_;
};

}  // namespace tilemf
