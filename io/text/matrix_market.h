#pragma once

#include "io/text/head.h"
#include "io/text/layout.h"
#include "io/text/request.h"

namespace tilemf {

bool is_matrix_market(const Head& head);

// Reads the banner, the comments and the size line. Rows are users, and columns items.
Layout matrix_market_layout(Head head, Request request);

}  // namespace tilemf
