#include "apps/library/data/features.h"

#include "core/families/family.h"
#include "core/random.h"
#include "core/wording.h"
#include "io/features/feature_table.h"
#include "io/file/container_format.h"
#include "io/text/values.h"

namespace tilemf {
namespace {

std::optional<FeatureRows> read_features(const std::optional<FeatureSource>& source,
                                         FeatureSide side, const TextOptions& options, Call& call) {
  if (!source) return std::nullopt;
  const FeatureTable table = load_features(*source, side, options);
  std::vector<std::string> summary;
  std::vector<std::string> warnings;
  auto encoding =
      std::make_shared<const FeatureEncoding>(choose_encoding(table, summary, &warnings));
  call.note(fmt::format("Read {}: features of {}, {} a header", table.source,
                        counted(table.ids.size(), side == FeatureSide::kUsers ? "user" : "item"),
                        table.has_header ? "with" : "without"));
  for (const std::string& line : summary) call.note("  " + line);
  for (const std::string& warning : warnings) call.warn(warning);
  FeatureRows rows = encode_features(table, std::move(encoding));
  for (const std::string& warning : rows.warnings) call.warn(warning);
  return rows;
}

void check_overlap(const SideFeatures& features, const FeatureRows& table, std::string_view noun,
                   Call& call) {
  const uint32_t unrated = features.ids().size() - features.rated_rows();
  const uint32_t lacking = features.rated_rows() - (table.ids.size() - unrated);
  if (lacking == features.rated_rows()) {
    throw DataError(
        "{}: none of its ids, such as {}, is among the ratings' {}s, such as {}; put the ids in "
        "its first column, spelled as there",
        printable(table.source), quote_for_message(table.ids[0]), noun,
        quote_for_message(features.ids()[0]));
  }
  if (unrated > 0)
    call.note(fmt::format("Adding {} with features and no ratings", counted(unrated, noun)));
  if (lacking == 0) return;
  call.warn(fmt::format("{}: it lacks {} of the {} with ratings", printable(table.source),
                        grouped(lacking), counted(features.rated_rows(), noun)));
}

}  // namespace

FeatureTable load_features(const FeatureSource& source, FeatureSide side,
                           const TextOptions& options) {
  const auto* const path = std::get_if<std::string>(&source);
  return path != nullptr ? read_feature_table(*path, side, options)
                         : feature_table_of(std::get<std::vector<NamedColumn>>(source), side);
}

FeatureTables::FeatureTables(const FeatureSources& sources, Call& call)
    : users_(read_features(sources.users, FeatureSide::kUsers, sources.options, call)),
      items_(read_features(sources.items, FeatureSide::kItems, sources.options, call)) {}

void FeatureTables::validate(const FeatureSources& sources, ModelKind model) {
  if (!sources.any() || family_of(model).takes_features()) return;
  const auto takers = [](bool ranks) {
    return option("model", models_where([&](ModelKind kind) {
                    return family_of(kind).takes_features() && family_of(kind).ranks() == ranks;
                  }));
  };
  throw UsageError("{} does not apply to {}: give {} for lists, or {} for ratings",
                   option(sources.items ? "item_features" : "user_features"),
                   mention("model", model), takers(true), takers(false));
}

Features FeatureTables::match(const Ratings& ratings) const {
  Features features;
  if (users_) features.users.emplace(*users_, *ratings.users.ids);
  if (items_) features.items.emplace(*items_, *ratings.items.ids);
  return features;
}

void FeatureTables::check(const Features& features, Call& call) const {
  if (users_) check_overlap(features.users.value(), *users_, "user", call);
  if (items_) check_overlap(features.items.value(), *items_, "item", call);
}

uint64_t FeatureTables::fingerprint() const {
  uint64_t sum = 0;
  for (const std::optional<FeatureRows>* side : {&users_, &items_}) {
    sum = mix(sum);
    if (!*side) continue;
    const FeatureRows& rows = **side;
    for (uint32_t row = 0; row < rows.ids.size(); ++row) sum = mix(sum + rows.entries[row].size());
    for (const std::string_view bytes :
         {std::string_view(rows.ids.text), bytes_of(rows.ids.bounds),
          bytes_of(rows.entries.entries()), bytes_of(rows.encoding->ends),
          std::string_view(rows.encoding->keys.text)}) {
      sum = mix(sum + checksum(bytes));
    }
  }
  return sum;
}

}  // namespace tilemf
