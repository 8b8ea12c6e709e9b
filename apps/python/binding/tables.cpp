// What the package asks about a table before it reads one.
#include <string>
#include <vector>

#include "apps/library/program/column_names.h"
#include "apps/library/program/support.h"
#include "apps/python/binding/functions.h"
#include "apps/python/binding/keywords.h"

namespace tilemf::python {

Object named_roles(const Keywords& keywords) {
  std::vector<std::string> names;
  for (const Object& name : keywords.required("names").elements()) names.emplace_back(name.text());
  return int_of(roles_named_by(names));
}

Object empty_dataset(const Keywords& keywords) {
  ColumnOptions options{printable(keywords.required("name").text())};
  keywords.read("matrix_rows", options.matrix_shape[0]);
  keywords.read("matrix_columns", options.matrix_shape[1]);
  return handle_of(Dataset::without_rows(options));
}

}  // namespace tilemf::python
