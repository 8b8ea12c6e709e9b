// The library's inputs, from the keywords that several calls share.
#pragma once

#include "apps/python/binding/keywords.h"
#include "tilemf/tilemf.h"

namespace tilemf::python {

// The keyword is the handle of a Dataset, or a list of paths.
Data data_of(const Keywords& keywords, std::string_view name = "data");
std::optional<Data> optional_data_of(const Keywords& keywords, std::string_view name);
Model model_of(const Keywords& keywords);
// A list of (name, cells).
std::vector<NamedColumn> named_columns_of(const Object& columns);

ModelOptions model_options_of(const Keywords& keywords);
FeatureSources features_of(const Keywords& keywords);
ItemFilter filter_of(const Keywords& keywords);

}  // namespace tilemf::python
