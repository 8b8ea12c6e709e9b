#pragma once

#include "core/error.h"

namespace tilemf {

// The refusal of a table that is sound but has no rows. A call to which an empty table makes sense,
// such as a warm start, catches it.
class NoRows : public DataError {
 public:
  using DataError::DataError;
};

}  // namespace tilemf
