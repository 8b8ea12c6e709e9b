#include "apps/library/program/column_names.h"

#include "io/text/header.h"
#include "io/text/record.h"

namespace tilemf {

size_t roles_named_by(std::span<const std::string> names) {
  Record header;
  for (const std::string& name : names) header.fields.emplace_back().text = name;
  return known_roles(header);
}

}  // namespace tilemf
