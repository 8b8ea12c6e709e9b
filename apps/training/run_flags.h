#pragma once

#include <optional>
#include <string>

#include "apps/cli/flags/model_flags.h"

namespace tilemf {

// The flags of `train` that say how a run starts, is judged and ends.
struct RunFlags {
  ValidationFlags validation;
  std::optional<uint32_t> folds;
  uint32_t patience = 0;
  std::string checkpoint;
  std::string resume;
  std::string warm_start;

  void declare(Flags& flags);
  // Throws UsageError. `flags` are the command's, parsed.
  void validate(const Flags& flags, const std::string& data) const;
};

}  // namespace tilemf
