#include "io/model/version1.h"

#include <algorithm>
#include <set>

#include "core/families/family.h"

namespace tilemf::version1 {

bool can_hold(const Settings& settings) {
  const std::set<std::string_view> keys{
      "model",   "link",     "rank",     "epochs", "lr",         "user_reg",  "item_reg",
      "bias_lr", "bias_reg", "lr_decay", "init",   "init_scale", "scheduler", "seed"};
  const std::set<std::string_view> names{"mf",       "biased",   "pmf",    "bpmf",
                                         "identity", "logistic", "linear", "none",
                                         "normal",   "uniform",  "dsgd",   "hogwild"};
  const Settings defaults = family_of(settings.model).defaults();
  bool holds = true;
  for_each_setting(
      [&]<class T>(const OptionInfo& info, const T& value, const T& usual) {
        // It says how the rows were trained, and has no bearing on their scores.
        if (info.name == "precision") return;
        if (!keys.contains(info.name)) {
          holds = holds && value == usual;
        } else if constexpr (std::is_enum_v<T>) {
          holds = holds && names.contains(name_of(value));
        }
      },
      settings, defaults);
  return holds;
}

bool can_hold(const History& history) {
  const auto is_rmse = [](const std::vector<Score>& scores) {
    return scores.size() == 1 && scores.front().metric.kind == MetricKind::kRmse;
  };
  return std::ranges::all_of(history, [&](const Scores& epoch) {
    return is_rmse(epoch.train) && (epoch.valid.empty() || is_rmse(epoch.valid));
  });
}

std::vector<std::string> state_names(bool with_patience) {
  std::vector<std::string> names;
  const auto add = [&](const std::string& prefix, std::initializer_list<const char*> parts) {
    for (const char* part : parts) names.push_back(prefix + part);
  };
  const auto model = {"user.vectors",    "user.biases", "item.vectors",    "item.biases",
                      "prior.penalties", "prior.means", "prior.influences"};
  add("", model);
  if (with_patience) add("best.", model);
  // Only bpmf has the rest.
  add("", {"noise", "prior.average"});
  for (const char* side : {"user.", "item."}) {
    add(side, {"bf16.factors", "bf16.biases", "prior.m", "prior.lam", "prior.nu", "prior.w",
               "prior.z", "draws", "average", "noise", "warm.starts", "warm.slopes"});
  }
  return names;
}

}  // namespace tilemf::version1
