#pragma once

#include <map>
#include <set>

#include "apps/cli/flags/flags.h"
#include "tilemf/options.h"

namespace tilemf {

// Declares a flag for each option of a model, except those that the command declares itself.
// `defaults` has, by option, what --help states where this command's default is not the usual one.
void declare_model_flags(Flags& flags, ModelOptions& options,
                         const std::map<std::string_view, std::string>& defaults,
                         const std::set<std::string_view>& except = {});

}  // namespace tilemf
