#pragma once

#include <memory>
#include <string>

#include "core/ratings/ratings.h"

namespace tilemf {

// Blocked ratings that keep alive the memory or the mapping in which they lie.
struct Store : Ratings {
  std::shared_ptr<const void> owner;
  bool mapped = false;  // the columns lie in files

  // Throws if that file was changed in place, which spoils whatever was computed from it.
  void check_unchanged() const;
};

void save_store(const Store& ratings, const std::string& path);

// Maps a store, and checks all of it on the threads of the current arena.
Store open_store(const std::string& path);

// Maps a store without reading its blocks. They must not be used until they are known to be sound.
Store open_store_unread(const std::string& path);

}  // namespace tilemf
