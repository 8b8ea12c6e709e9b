// Tells a table of bare user-item pairs from one of ratings.
#pragma once

#include "io/text/table_start.h"

namespace tilemf {

// Whether the table leaves no room for a rating: its header names only the user, the item and
// times, or its lines have two fields. `as_ratings` is its start if it is taken for ratings.
bool lacks_ratings(const Head& head, const TableStart& as_ratings, const Request& request);

}  // namespace tilemf
