#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/ratings/ratings.h"
#include "io/store/workspace.h"

namespace tilemf {

// A view of ratings in numbered parts, which any thread can fetch.
struct RatingParts {
  std::vector<size_t> sizes;
  // Fills a span of the part's size.
  std::function<void(size_t part, std::span<Rating>)> fetch;
  // Says that the part will not be fetched again.
  std::function<void(size_t part)> release = [](size_t /*part*/) {};
};

// One part for each block. Times that are not wanted are not read.
RatingParts blocks_of(Ratings ratings, bool with_times);

// The same ratings, to be read for the last time and sorted into this many stripes. Neighbouring
// parts are joined into runs of the size that suits that, and each is released once fetched.
RatingParts as_runs(RatingParts parts, uint32_t stripes, size_t record_bytes,
                    const Workspace& workspace);

// Visits the parts on the threads of the current arena, starting them in order. `visit` may change
// the ratings that it is given.
void for_each_part(const RatingParts& parts,
                   const std::function<void(size_t part, std::span<Rating>)>& visit);

// The first `size` elements of a buffer that is reused, and so never shrinks.
template <class T>
std::span<T> room_in(std::vector<T>& buffer, size_t size) {
  if (buffer.size() < size) {
    buffer = std::vector<T>();  // before the larger one is made
    buffer.resize(size + size / 16);
  }
  return std::span(buffer).first(size);
}

}  // namespace tilemf
