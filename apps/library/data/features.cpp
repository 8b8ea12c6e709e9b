#include "apps/library/data/features.h"

#include "core/families/family.h"
#include "core/printable.h"
#include "core/random.h"
#include "core/wording.h"
#include "io/features/encode.h"
#include "io/file/container_format.h"
#include "io/text/values.h"

namespace tilemf {
namespace {

std::optional<FeatureRows> read_features(const std::string& path, FeatureSide side,
                                         const TextOptions& options, const Call& call) {
  if (path.empty()) return std::nullopt;
  const FeatureTable table = read_feature_table(path, side, options);
  std::vector<std::string> summary;
  auto encoding = std::make_shared<const FeatureEncoding>(choose_encoding(table, summary));
  call.note(fmt::format("Read {}: features of {}", table.source,
                        counted(table.ids.size(), side == FeatureSide::kUsers ? "user" : "item")));
  for (const std::string& line : summary) call.note("  " + line);
  return encode_features(table, std::move(encoding));
}

void check_overlap(const SideFeatures& features, const FeatureRows& table, const std::string& path,
                   std::string_view noun, Call& call) {
  const uint32_t unrated = features.ids().size() - features.rated_rows();
  const uint32_t lacking = features.rated_rows() - (table.ids.size() - unrated);
  if (lacking == features.rated_rows()) {
    throw DataError(
        "{}: none of its ids, such as {}, is among the ratings' {}s, such as {}; put the ids in "
        "its first column, spelled as there",
        printable(path), quote_for_message(table.ids[0]), noun,
        quote_for_message(features.ids()[0]));
  }
  if (unrated > 0)
    call.note(fmt::format("Adding {} with features and no ratings", counted(unrated, noun)));
  if (lacking == 0) return;
  call.warn(fmt::format("{}: it lacks {} of the {} with ratings", printable(path), grouped(lacking),
                        counted(features.rated_rows(), noun)));
}

}  // namespace

FeatureTables::FeatureTables(const FeatureFiles& files, const Call& call)
    : files_(files),
      users_(read_features(files.users, FeatureSide::kUsers, files.options, call)),
      items_(read_features(files.items, FeatureSide::kItems, files.options, call)) {}

void FeatureTables::validate(const FeatureFiles& files, ModelKind model) {
  if (!files.any() || family_of(model).takes_features()) return;
  throw UsageError("{} does not apply to {}: give {} for lists, or {} for ratings",
                   option(files.items.empty() ? "user_features" : "item_features"),
                   mention("model", model), option("model", "als"), option("model", "bpmf"));
}

Features FeatureTables::match(const Ratings& ratings) const {
  Features features;
  if (users_) features.users.emplace(*users_, *ratings.users.ids);
  if (items_) features.items.emplace(*items_, *ratings.items.ids);
  return features;
}

void FeatureTables::check(const Features& features, Call& call) const {
  if (users_) check_overlap(features.users.value(), *users_, files_.users, "user", call);
  if (items_) check_overlap(features.items.value(), *items_, files_.items, "item", call);
}

uint64_t FeatureTables::fingerprint() const {
  uint64_t sum = 0;
  for (const std::optional<FeatureRows>* side : {&users_, &items_}) {
    sum = mix(sum);
    if (!*side) continue;
    const FeatureRows& rows = **side;
    for (const std::string_view bytes :
         {std::string_view(rows.ids.text), bytes_of(rows.ids.bounds),
          bytes_of(rows.entries.entries()), bytes_of(rows.encoding->ends)}) {
      sum = mix(sum + checksum(bytes));
    }
  }
  return sum;
}

}  // namespace tilemf
