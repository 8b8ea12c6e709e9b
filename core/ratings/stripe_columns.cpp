#include "core/ratings/stripe_columns.h"

#include <algorithm>

#include <sys/mman.h>
#include <unistd.h>

namespace tilemf {

StripeColumns stripe_columns(const Ratings& ratings, uint32_t first, uint32_t end) {
  const BlockStart from = *ratings.start(first, 0);
  const BlockStart to = *ratings.start(end, 0);
  const auto piece = [&](auto column) {
    return column.subspan(from.rating, to.rating - from.rating);
  };
  const bool coded = !ratings.codes.empty();
  return {.users = piece(ratings.user_column),
          .items = ratings.item_column.subspan(from.item, to.item - from.item),
          .codes = coded ? piece(ratings.codes) : ratings.codes,
          .values = coded ? ratings.values : piece(ratings.values)};
}

void read_ahead(const Ratings& ratings, uint32_t user_stripe) {
  // Linux cuts one request short at the device's read-ahead size, which is seldom below this. Less
  // than this is not worth a call, for one page fault reads as much.
  constexpr size_t kRequest = 128 << 10;
  const StripeColumns columns = stripe_columns(ratings, user_stripe, user_stripe + 1);
  if (columns.users.size_bytes() < kRequest) return;
  for (const auto bytes : {as_bytes(columns.users), as_bytes(columns.items),
                           as_bytes(columns.codes), as_bytes(columns.values)}) {
    const size_t into_page = reinterpret_cast<uintptr_t>(bytes.data()) % getpagesize();
    const std::span pages(const_cast<std::byte*>(bytes.data()) - into_page,
                          bytes.size() + into_page);
    for (size_t at = 0; at < pages.size(); at += kRequest) {
      madvise(&pages[at], std::min(kRequest, pages.size() - at), MADV_WILLNEED);
    }
  }
}

}  // namespace tilemf
