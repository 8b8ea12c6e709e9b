#pragma once

#include "io/text/detect_layout.h"

namespace tilemf {

// The layout of a further part of the table that `first`, in the file `first_name`, describes. The
// part may repeat the header, or leave it out. Throws if its columns disagree.
Layout later_part_layout(const FirstLines& lines, const Request& request, const Layout& first,
                         const std::string& first_name);

}  // namespace tilemf
