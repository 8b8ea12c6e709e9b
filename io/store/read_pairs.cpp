#include "io/store/read_pairs.h"

#include "core/ratings/sparse_rows.h"
#include "io/file/container_format.h"
#include "io/store/load_ratings.h"

namespace tilemf {

TextReport read_pairs(const std::string& path, const TextOptions& options, const RowSink& sink) {
  if (!is_file_of(kStoreFile, path)) return read_text_pairs(path, options, sink);
  const Store store = open_store(path);
  SparseRows<TextRow> rows;
  for (uint32_t stripe = 0; stripe < store.users.stripes(); ++stripe) {
    gather_by_user(store, stripe, rows, [&](const Rating& rating) {
      return TextRow{(*store.users.ids)[rating.user], (*store.items.ids)[rating.item]};
    });
    sink({stripe, rows.entries()});
  }
  store.check_unchanged();
  return report_of_store(path, options);
}

}  // namespace tilemf
