#pragma once

#include <span>
#include <string>
#include <vector>

namespace tilemf {

// Memory that later epochs depend on. A checkpoint saves it under its name, of up to 23 bytes.
struct StatePart {
  template <class Range>
  StatePart(std::string part_name, Range&& values)
      : name(std::move(part_name)), bytes(std::as_writable_bytes(std::span(values))) {}

  std::string name;
  std::span<std::byte> bytes;
};

using RunState = std::vector<StatePart>;

inline void append_state(RunState& state, const std::string& prefix, const RunState& parts) {
  for (const StatePart& part : parts) state.emplace_back(prefix + part.name, part.bytes);
}

}  // namespace tilemf
