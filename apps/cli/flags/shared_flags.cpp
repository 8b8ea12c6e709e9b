#include "apps/cli/flags/shared_flags.h"

#include <cctype>
#include <cmath>

#include "apps/cli/output/console.h"
#include "apps/library/program/support.h"

namespace tilemf {

void InputFlags::declare(Flags& flags) {
  flags.group("Input");
  flags.option(
      "--columns", "USER,ITEM[,RATING[,TIME]]", text.columns,
      "Header names, or column numbers from 1; - for no rating [by the header, or 1,2,3,4]");
  flags.option("--layout", choices_of<TextLayout>(), text.layout,
               "One pair a line; lines of: user item item ...; or ITEM: above its ratings [table]");
  flags.option("--duplicates", choices_of<Duplicates>(), text.duplicates,
               "What a repeated pair becomes [latest; sum without ratings]");
  flags.option("--delimiter", "TEXT", text.delimiter,
               "tab, space, or punctuation such as ';' or '::' [found in the file]");
  flags.option("--encoding", "NAME", text.encoding,
               "Text encoding, such as latin1 [by the byte-order mark, or UTF-8]");
  flags.option("--escape", "backslash", text.escape,
               "Quotes inside quotes are written \\\", as MySQL exports them [doubled]");
  flags.toggle("--skip-bad-lines", text.skip_bad_lines, "Count bad lines and go on");
}

std::string InputFlags::as_words() const {
  std::string words;
  const auto add = [&](std::string_view flag, const std::string& value) {
    if (!value.empty()) words += fmt::format(" {} {}", flag, shell_word(value));
  };
  add("--columns", text.columns);
  if (text.layout != TextLayout::kTable) add("--layout", std::string(name_of(text.layout)));
  if (text.duplicates) add("--duplicates", std::string(name_of(*text.duplicates)));
  add("--delimiter", text.delimiter);
  add("--encoding", text.encoding);
  add("--escape", text.escape);
  return text.skip_bad_lines ? words + " --skip-bad-lines" : words;
}

void FeatureFlags::declare_for_training(Flags& flags) {
  flags.group("Features");
  flags.input("--item-features", "FILE", paths.items,
              "als, bpmf: a table of item ids and their features, or a MovieLens zip or folder");
  flags.input("--user-features", "FILE", paths.users, "The same for users");
}

void FeatureFlags::declare_for_serving(Flags& flags) {
  flags.group("Features");
  flags.input("--item-features", "FILE", paths.items,
              "Add the items that are new since training, from their features");
  flags.input("--user-features", "FILE", paths.users, "The same for users");
}

std::string FeatureFlags::as_words() const {
  return (paths.items.empty() ? "" : " --item-features " + shell_word(paths.items)) +
         (paths.users.empty() ? "" : " --user-features " + shell_word(paths.users));
}

void ValidationFlags::declare(Flags& flags, std::string_view otherwise) {
  flags.group("Validation");
  flags.input("--valid", "DATA", path, "Ratings to validate on");
  flags.option("--holdout", "FRACTION", holdout,
               fmt::format("Validate on this random share of DATA [{}]", otherwise));
}

std::optional<Data> ValidationFlags::valid(const InputFlags& input) const {
  if (path.empty()) return std::nullopt;
  return input.file(path);
}

void declare_metric(Flags& flags, std::optional<Metric>& metric) {
  flags.option("--metric", "NAME", metric,
               fmt::format("What validation goes by: {} [the loss's own; ndcg@10 for als and bpr]",
                           kMetricChoices));
}

void declare_model_flags(Flags& flags, ModelOptions& options,
                         const std::map<std::string_view, std::string>& defaults,
                         const std::set<std::string_view>& except) {
  flags.group("Model");
  for_each_option(
      [&]<class T>(const OptionInfo& info, std::optional<T>& value) {
        if (except.contains(info.name)) return;
        if constexpr (std::is_same_v<T, bool>) {
          flags.toggle(flag_for(info.name), value, std::string(info.help));
        } else {
          std::string placeholder = std::is_integral_v<T> ? "N" : "X";
          if constexpr (std::is_enum_v<T>) placeholder = choices_of<T>();
          const auto own = defaults.find(info.name);
          flags.option(flag_for(info.name), placeholder, value,
                       fmt::format("{} [{}]", info.help,
                                   own != defaults.end() ? own->second : info.fallback));
        }
      },
      options);
}

uint64_t parse_memory_size(const std::string& text) {
  constexpr std::string_view kUnits[] = {"", "k", "m", "g", "t"};
  const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::optional<double> number = parse_number<double>(text.substr(0, digits));
  std::string unit = text.substr(digits);
  for (char& letter : unit)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  for (int power = 0; number && power < std::ssize(kUnits); ++power) {
    const std::string name(kUnits[power]);
    if (unit != name && unit != name + "b" && unit != name + "ib") continue;
    const double bytes = std::ldexp(*number, 10 * power);
    if (bytes >= 0x1p20 && bytes < 0x1p63) return static_cast<uint64_t>(bytes);
  }
  throw UsageError("--memory {}: give a size of 1M or more, such as 512M or 4G", text);
}

}  // namespace tilemf
