// What a Dataset or a Model holds, and its file.
#include "apps/library/program/reports.h"
#include "apps/python/binding/functions.h"
#include "apps/python/binding/ids.h"
#include "apps/python/binding/keywords.h"
#include "apps/python/binding/runner.h"

namespace tilemf::python {

Object load_model(const Keywords& keywords) {
  const auto path = keywords.get<std::string>("path");
  return handle_of(
      Runner(keywords).run([&](const Context& context) { return Model::load(path, context); }));
}

Object save_contents(const Keywords& keywords) {
  const Object handle = keywords.required("handle");
  const auto path = keywords.get<std::string>("path");
  const auto save = [&](const auto& contents) {
    Runner(keywords).run([&](const Context& context) {
      contents.save(path, context);
      return std::monostate();
    });
    return none();
  };
  return holds<Dataset>(handle) ? save(held_by<Dataset>(handle)) : save(held_by<Model>(handle));
}

Object describe_contents(const Keywords& keywords) {
  const Object handle = keywords.required("handle");
  if (holds<Dataset>(handle)) {
    const DataSummary summary = held_by<Dataset>(handle).summary();
    Json json = ratings_json(summary);
    json["value_name"] = summary.stats.column_name();
    return str_of(json.dump());
  }
  const auto& model = held_by<Model>(handle);
  const Json json{{"settings", options_json(model.settings())},
                  {"history", history_json(model.history())},
                  {"data", ratings_json(model.trained_on())}};
  return str_of(json.dump());
}

Object side_ids(const Keywords& keywords) {
  const Object handle = keywords.required("handle");
  if (holds<NewUsers>(handle)) return ids_for_python(held_by<NewUsers>(handle).ids());
  const auto ids_of = [&](const auto& contents) {
    return ids_for_python(keywords.get<bool>("users") ? contents.user_ids() : contents.item_ids());
  };
  return holds<Dataset>(handle) ? ids_of(held_by<Dataset>(handle)) : ids_of(held_by<Model>(handle));
}

Object side_factors(const Keywords& keywords) {
  const Object handle = keywords.required("handle");
  const auto& model = held_by<Model>(handle);
  const FactorView side = keywords.get<bool>("users") ? model.user_factors() : model.item_factors();
  return tuple_of({buffer_of(std::as_bytes(side.vectors), handle), int_of(side.stride),
                   int_of(side.rank), buffer_of(std::as_bytes(side.biases), handle)});
}

}  // namespace tilemf::python
