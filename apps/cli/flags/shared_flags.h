#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "apps/cli/flags/flags.h"
#include "tilemf/dataset.h"
#include "tilemf/model.h"
#include "tilemf/options.h"

namespace tilemf {

inline constexpr const char* kDataHelp =
    "Ratings or pairs: a store, a text file (compressed too), a folder of parts, a MovieLens zip "
    "or folder, or -";
inline constexpr const char* kPartsHelp =
    "Ratings or pairs: a store, text files (compressed too), a folder of parts, a MovieLens zip or "
    "folder, or -";
inline constexpr const char* kModelHelp = "A model from `tilemf train -o`";

// The flags of every command that reads ratings.
struct InputFlags {
  TextOptions text;

  void declare(Flags& flags);
  DataFile file(const std::string& path) const { return {path, text}; }
  DataFile file(const std::vector<std::string>& paths) const {
    return {paths.front(), text, {paths.begin() + 1, paths.end()}};
  }
  // Those that were given, for a shell command, each after a space.
  std::string as_words() const;
};

struct FeatureFlags {
  std::string users;
  std::string items;

  void declare_for_training(Flags& flags);
  void declare_for_serving(Flags& flags);
  FeatureSources files(const TextOptions& text) const;
  // As in InputFlags.
  std::string as_words() const;
};

struct ValidationFlags {
  std::string path;
  std::optional<double> holdout;

  // `otherwise` says in --help what happens when neither flag is given.
  void declare(Flags& flags, std::string_view otherwise);
  std::optional<Data> valid(const InputFlags& input) const;
};

void declare_holdout_by(Flags& flags, std::optional<SplitBy>& by);
void declare_metric(Flags& flags, std::optional<Metric>& metric);

// Declares a flag for each option of a model, except those that the command declares itself.
// `defaults` has, by option, what --help states where this command's default is not the usual one.
void declare_model_flags(Flags& flags, ModelOptions& options,
                         const std::map<std::string_view, std::string>& defaults,
                         const std::set<std::string_view>& except = {});

// The flags that choose the items of lists.
class FilterFlags {
 public:
  void declare(Flags& flags);
  // Reads the files.
  ItemFilter filter(const Model& model, const std::string& encoding) const;
  // Logs how many of a model's items the lists could hold, if that is not all.
  void log_candidates(uint32_t candidates, uint32_t min_ratings, const Model& model) const;

 private:
  std::optional<uint32_t> min_ratings_;
  std::string items_;
  std::string exclude_;
};

}  // namespace tilemf
