#pragma once

#include "io/store/store.h"
#include "io/store/workspace.h"

namespace tilemf {

// The store that a text table with these rows would give. It holds them to the parser's rules, and
// its errors count them from 0.
Store store_of_columns(const NextBatch& next, const ColumnOptions& options,
                       const Workspace& workspace);

// The whole of `columns`, as one batch.
NextBatch one_batch(const RatingColumns& columns);

// Why this cannot be an id, if it cannot.
std::optional<std::string> fault_of_id(std::string_view id);

}  // namespace tilemf
