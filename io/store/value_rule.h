#pragma once

#include <optional>
#include <string>

#include "tilemf/data.h"

namespace tilemf {

// How the lines of a source become the values of a store.
struct ValueRule {
  bool has_values = true;  // if not, each line was logged with the value 1
  bool sums = false;       // the lines of a pair add up, instead of the latest being kept
  std::string source{};    // for messages

  static ValueRule of(std::string source, bool has_values, std::optional<Duplicates> asked) {
    return {has_values, asked ? asked == Duplicates::kSum : !has_values, std::move(source)};
  }
};

}  // namespace tilemf
