#pragma once

#include <string>
#include <vector>

namespace tilemf {

// One or more files or folders that hold one table between them. "-" is standard input.
struct Paths {
  Paths(std::vector<std::string> some) : all(std::move(some)) {}
  Paths(std::string one) : all{std::move(one)} {}
  Paths(const char* one) : all{one} {}

  // For a message.
  std::string name() const {
    return all.size() == 1 ? all.front() : all.front() + " and the files after it";
  }

  std::vector<std::string> all;
};

}  // namespace tilemf
