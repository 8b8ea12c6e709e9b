#include "io/store/read_pairs.h"

#include "core/ratings/pairs.h"
#include "io/file/container_format.h"
#include "io/store/load_ratings.h"

namespace tilemf {

TextReport read_pairs(const std::string& path, const TextOptions& options, const RowSink& sink) {
  if (!is_file_of(kStoreFile, path)) return read_text_pairs(path, options, sink);
  const Store store = open_store(path);
  const Events pairs = rated_items_of(store, store.owner);
  EventReader reader;
  for (size_t part = 0; part < pairs.parts(); ++part) {
    std::vector<TextRow> rows;
    pairs.for_each_user(part, reader, [&](uint32_t user, std::span<const Event> own) {
      for (const Event& pair : own)
        rows.push_back({(*pairs.users)[user], (*pairs.items)[pair.item]});
    });
    sink({part, rows});
  }
  store.check_unchanged();
  return report_of_store(path, options);
}

}  // namespace tilemf
