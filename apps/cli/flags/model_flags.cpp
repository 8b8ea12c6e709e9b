#include "apps/cli/flags/model_flags.h"

#include "apps/cli/output/console.h"

namespace tilemf {

void declare_model_flags(Flags& flags, ModelOptions& options,
                         const std::map<std::string_view, std::string>& defaults,
                         const std::set<std::string_view>& except) {
  flags.group("Model");
  for_each_option(
      [&]<class T>(const OptionInfo& info, std::optional<T>& value) {
        if (except.contains(info.name)) return;
        std::string placeholder = std::is_integral_v<T> ? "N" : "X";
        if constexpr (std::is_enum_v<T>) placeholder = choices_of<T>();
        const auto own = defaults.find(info.name);
        flags.option(
            flag_for(info.name), placeholder, value,
            fmt::format("{} [{}]", info.help, own != defaults.end() ? own->second : info.fallback));
      },
      options);
}

}  // namespace tilemf
