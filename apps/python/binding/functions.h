// The functions of the module tilemf._native. tilemf/_native.pyi says what each takes and gives.
#pragma once

#include "apps/python/binding/keywords.h"

namespace tilemf::python {

// datasets.cpp
Object read_files(const Keywords& keywords);
Object folder_files(const Keywords& keywords);
Object read_batches(const Keywords& keywords);
Object choose_columns(const Keywords& keywords);
Object parse_times(const Keywords& keywords);
Object split_data(const Keywords& keywords);
Object rating_rows(const Keywords& keywords);

// tables.cpp
Object named_roles(const Keywords& keywords);
Object empty_dataset(const Keywords& keywords);

// training.cpp
Object fit_model(const Keywords& keywords);
Object tune_model(const Keywords& keywords);
Object cross_validate_model(const Keywords& keywords);
Object evaluate_model(const Keywords& keywords);

// serving.cpp
Object predict_pairs(const Keywords& keywords);
Object recommend_items(const Keywords& keywords);
Object similar_items(const Keywords& keywords);
Object fold_in_users(const Keywords& keywords);
Object add_new_rows(const Keywords& keywords);

// contents.cpp
Object load_model(const Keywords& keywords);
Object save_contents(const Keywords& keywords);
Object describe_contents(const Keywords& keywords);
Object side_ids(const Keywords& keywords);
Object side_factors(const Keywords& keywords);

}  // namespace tilemf::python
