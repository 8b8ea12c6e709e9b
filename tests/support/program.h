#pragma once

#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "tests/support/files.h"

namespace tilemf::test {

using Json = nlohmann::json;

struct Outcome {
  int exit_code = 0;
  std::string out;
  std::string err;
};

// Three users, three items and six ratings, with mean 3.
inline constexpr const char* kTinyCsv = "a,x,5\na,y,3\nb,x,4\nb,z,2\nc,y,1\nc,z,3\n";
// 16,000 ratings on a grid of 200 users and 200 items, with a pattern to learn.
std::string grid_csv();
// Three ratings in ten are of one item, by users who rate nothing else. The rest have a pattern.
std::string hot_item_csv(int64_t ratings, int users, int items);
// Without regularization, the default learning rate diverges on these after a few epochs.
inline std::string unstable_csv() { return hot_item_csv(30'000, 299, 97); }

// A test of the real program, which runs in the test's own folder.
class ProgramTest : public FolderTest {
 protected:
  // Runs a shell command, with the program on the PATH.
  Outcome shell(const std::string& command) const;
  Outcome run(const std::string& arguments) const { return shell("tilemf " + arguments); }
  // Adds --json, and fails the test unless the program succeeds.
  Json run_json(const std::string& arguments) const;
  // Runs the program with --json, and returns the named text field of each of its rows.
  std::vector<std::string> column(const std::string& name, const std::string& arguments) const;
  // Expects this exit code, no result, and a message that holds each of `parts`.
  void expect_error(const std::string& arguments, int exit_code,
                    const std::vector<std::string>& parts) const;
  // Generates ratings, and fails the test unless SGD uses several threads on two thirds of them.
  void synth_for_threads(const std::string& name) const;
  std::string read(const std::string& name) const { return read_file(path(name)); }
};

}  // namespace tilemf::test
