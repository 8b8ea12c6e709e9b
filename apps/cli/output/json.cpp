#include "apps/cli/output/json.h"

#include "apps/cli/output/console.h"

namespace tilemf {

void print_json(const Json& json) {
  // With ASCII only, no id or path can send a control code to a terminal.
  print(json.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n');
}

}  // namespace tilemf
