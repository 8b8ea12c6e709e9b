#include "core/model/settings.h"

#include <fmt/ranges.h>

#include "core/families/family.h"

namespace tilemf {
namespace {

template <class T>
void require_in_range(const OptionInfo& info, T value) {
  const auto [least, most] = info.range;
  const auto number = static_cast<double>(value);
  if (number >= least && number <= most) return;
  std::string rule = fmt::format("a value from {} to {}", least, most);
  if (std::is_floating_point_v<T> && !(number > 0)) {
    rule = least > 0 ? "a value above 0" : "0 or more";
  }
  throw UsageError("{}: give {}", option(info.name, value), rule);
}

template <class Enum>
void require_named(const OptionInfo& info, Enum value) {
  if (static_cast<size_t>(value) < names_of(value).size()) return;
  throw UsageError("{}: give one of {}", option(info.name), fmt::join(names_of(value), ", "));
}

[[noreturn]] void refuse_for_model(std::string_view name, const std::string& given,
                                   ModelKind kind) {
  std::vector<std::string_view> takers;
  for (size_t at = 0; at < names_of(kind).size(); ++at) {
    const auto other = static_cast<ModelKind>(at);
    if (family_of(other).takes(name)) takers.push_back(name_of(other));
  }
  throw UsageError("{} does not apply to {}, only to {}: drop it or change the model", given,
                   mention("model", kind), fmt::join(takers, ", "));
}

}  // namespace

ModelKind kind_of(const ModelOptions& options) {
  return options.model.value_or(ModelKind::kBiased);
}

void validate(const ModelOptions& options) {
  for_each_option(
      []<class T>(const OptionInfo& info, const std::optional<T>& value) {
        if constexpr (std::is_enum_v<T>) {
          if (value) require_named(info, *value);
        } else {
          if (value) require_in_range(info, *value);
        }
      },
      options);
  const Family& family = family_of(kind_of(options));
  const Settings defaults = family.defaults();
  for_each_option(
      [&](const OptionInfo& info, const auto& value, const auto& usual) {
        if (!value || family.takes(info.name) || (family.has(info.name) && value == usual)) return;
        refuse_for_model(info.name, mention(info.name, *value), kind_of(options));
      },
      options, defaults);
  family.validate(options);
}

Settings choose_settings(const ModelOptions& options, const Ratings& ratings) {
  return family_of(kind_of(options)).choose_settings(options, ratings);
}

ModelOptions as_options(const Settings& settings) {
  const Family& family = family_of(settings.model);
  ModelOptions options;
  for_each_setting(
      [&](const OptionInfo& info, const auto& setting, auto& value) {
        if (family.has(info.name)) value = setting;
      },
      settings, options);
  if (options.precision == Precision::kAuto) options.precision = Precision::kInt16;
  if (options.user_reg == options.item_reg) options.reg = options.user_reg;
  return options;
}

Message describe(const ModelOptions& used) {
  const Family& family = family_of(kind_of(used));
  const Settings defaults = family.defaults();
  ModelOptions shown = used;
  if (shown.reg) shown.user_reg = shown.item_reg = std::nullopt;
  if (shown.seed == kDefaultSeed) shown.seed.reset();
  std::vector<std::string> mentions;
  for_each_option(
      [&]<class T>(const OptionInfo& info, const std::optional<T>& value, const auto& usual) {
        // A default number may follow from the data or from other options, and so does the
        // precision. Any other default choice does not.
        const bool implied =
            std::is_enum_v<T> && value == usual && info.name != "model" && info.name != "precision";
        if (!value || implied || !family.takes(info.name)) return;
        mentions.push_back(mention(info.name, *value));
      },
      shown, defaults);
  return Message(fmt::to_string(fmt::join(mentions, " ")));
}

}  // namespace tilemf
