#pragma once

#include "apps/library/program/reports.h"

namespace tilemf {

void print_json(const Json& json);

}  // namespace tilemf
