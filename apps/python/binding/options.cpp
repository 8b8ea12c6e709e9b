#include "apps/python/binding/ids.h"
#include "apps/python/binding/keywords.h"

namespace tilemf::python {
namespace {

TextOptions text_options_of(const Keywords& keywords) {
  TextOptions options;
  keywords.read("columns", options.columns);
  keywords.read("delimiter", options.delimiter);
  keywords.read("encoding", options.encoding);
  keywords.read("escape", options.escape);
  keywords.read("layout", options.layout);
  keywords.read("duplicates", options.duplicates);
  keywords.read("skip_bad_lines", options.skip_bad_lines);
  options.weights = weights_of(keywords);
  return options;
}

std::optional<FeatureSource> feature_source_of(const Keywords& keywords, std::string_view name) {
  const Object source = keywords.find(name);
  if (!source) return std::nullopt;
  if (PyList_Check(source.get())) return named_columns_of(source);
  return keywords.get<std::string>(name);
}

}  // namespace

Data data_of(const Keywords& keywords, std::string_view name) {
  if (const Object data = keywords.required(name); holds<Dataset>(data)) {
    return held_by<Dataset>(data);
  }
  const auto paths = keywords.get<std::vector<std::string>>(name);
  return DataFile{paths.at(0), text_options_of(keywords), {paths.begin() + 1, paths.end()}};
}

std::optional<Data> optional_data_of(const Keywords& keywords, std::string_view name) {
  return keywords.find(name) ? std::optional(data_of(keywords, name)) : std::nullopt;
}

Model model_of(const Keywords& keywords) { return held_by<Model>(keywords.required("handle")); }

std::vector<NamedColumn> named_columns_of(const Object& columns) {
  std::vector<NamedColumn> named;
  for (const Object& column : columns.elements()) {
    const std::vector<Object> parts = column.elements();
    named.push_back({std::string(parts.at(0).text()), {}});
    for (const Object& cell : parts.at(1).elements()) named.back().cells.emplace_back(cell.text());
  }
  return named;
}

Weights weights_of(const Keywords& keywords) {
  Weights weights;
  const Object entries = keywords.find("weights");
  if (!entries) return weights;
  for (const Object& entry : entries.elements()) {
    const std::vector<Object> parts = entry.elements();
    Keyword{"weights", parts.at(1) ? parts.at(1) : none()}.read(
        weights[std::string(parts.at(0).text())]);
  }
  return weights;
}

ModelOptions model_options_of(const Keywords& keywords) {
  ModelOptions options;
  for_each_option([&](const OptionInfo& info, auto& value) { keywords.read(info.name, value); },
                  options);
  return options;
}

FeatureSources features_of(const Keywords& keywords) {
  return {feature_source_of(keywords, "user_features"),
          feature_source_of(keywords, "item_features"), text_options_of(keywords)};
}

ItemFilter filter_of(const Keywords& keywords) {
  ItemFilter filter;
  keywords.read("min_ratings", filter.min_ratings);
  if (const Object ids = keywords.find("items")) filter.items = BorrowedIds(ids).strings();
  if (const Object ids = keywords.find("exclude")) filter.exclude = BorrowedIds(ids).strings();
  return filter;
}

}  // namespace tilemf::python
