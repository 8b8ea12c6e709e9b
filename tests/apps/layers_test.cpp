// Dependencies between the source folders go one way.

#include <filesystem>
#include <functional>
#include <regex>
#include <sstream>

#include "tests/support/files.h"

namespace tilemf::test {
namespace {

// Calls check(file, line) for each line of C++ below a folder.
void for_each_line(const std::string& folder,
                   const std::function<void(const std::string&, const std::string&)>& check) {
  int files = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(source_path(folder))) {
    if (file.path().extension() != ".h" && file.path().extension() != ".cpp") continue;
    ++files;
    std::istringstream lines(read_file(file.path()));
    for (std::string line; std::getline(lines, line);) check(file.path(), line);
  }
  EXPECT_GT(files, 0) << folder;
}

bool starts_with_any(const std::string& text, const std::vector<std::string>& starts) {
  return std::ranges::any_of(starts,
                             [&](const std::string& start) { return text.starts_with(start); });
}

bool is_library_header(const std::string& included) {
  return std::filesystem::exists(source_path("apps/library/include/" + included));
}

struct Layer {
  std::string folder;
  // Starts of the paths that it may include in quotes, and of those that it may not in brackets.
  std::vector<std::string> own;
  std::vector<std::string> foreign;
};

TEST(Layers, IncludeOnlyWhatLiesBelowThem) {
  const std::vector<std::string> third_parties{"oneapi/", "tbb/",      "hwy/", "Eigen/", "fmt/",
                                               "spdlog/", "nlohmann/", "tsl/", "CLI/"};
  const Layer layers[] = {
      {"core", {"core/"}, {"oneapi/", "tbb/", "spdlog/", "fstream", "filesystem", "thread"}},
      {"io", {"core/", "io/"}, {"spdlog/"}},
      {"parallel", {"core/", "parallel/"}, {"spdlog/", "hwy/"}},
      {"apps/library",
       {"core/", "io/", "parallel/", "apps/library/"},
       {"oneapi/", "tbb/", "hwy/", "Eigen/", "spdlog/", "CLI/"}},
      {"apps/cli",
       {"apps/cli/", "apps/library/program/"},
       {"oneapi/", "tbb/", "hwy/", "Eigen/", "mpi.h"}},
      {"apps/python",
       {"apps/python/", "apps/library/program/"},
       {"oneapi/", "tbb/", "hwy/", "Eigen/", "spdlog/", "numpy/"}},
      {"core/include", {}, third_parties},
      {"apps/library/include", {}, third_parties}};
  for (const Layer& layer : layers) {
    for_each_line(layer.folder, [&](const std::string& file, const std::string& line) {
      if (!line.starts_with("#include ")) return;
      const size_t open = line.find_first_of("<\"");
      const std::string included =
          line.substr(open + 1, line.find_first_of(">\"", open + 1) - open - 1);
      bool allowed = starts_with_any(included, layer.own);
      if (included.starts_with("tilemf/")) {
        allowed = layer.folder.starts_with("apps") || !is_library_header(included);
      } else if (line[open] == '<') {
        allowed = !starts_with_any(included, layer.foreign) &&
                  !std::filesystem::exists(source_path(included));
      }
      EXPECT_TRUE(allowed) << file << ": " << line;
    });
  }
}

TEST(Layers, NoneBelowTheCommandLineNamesAFlag) {
  // In a string or a comment, where it is no decrement.
  const std::regex flag(R"(("|//)(.*[^-\w])?--[a-z])");
  for (const char* folder : {"core", "io", "parallel", "apps/library"}) {
    for_each_line(folder, [&](const std::string& file, const std::string& line) {
      if (line.find("--") == std::string::npos) return;
      EXPECT_FALSE(std::regex_search(line, flag)) << file << ": " << line;
    });
  }
}

TEST(Layers, OnlyFamiliesAndTheirDispatchNameAKindOfModel) {
  // The default model, and the baseline of biases alone.
  const std::vector<std::string> allowed{
      source_path("core/families/"), source_path("parallel/learners/learner.cpp"),
      source_path("core/model/settings.cpp"), source_path("parallel/evaluate/baselines.cpp")};
  for (const char* folder : {"core", "io", "parallel", "apps"}) {
    for_each_line(folder, [&](const std::string& file, const std::string& line) {
      if (line.find("ModelKind::") == std::string::npos) return;
      EXPECT_TRUE(starts_with_any(file, allowed)) << file << ": " << line;
    });
  }
}

}  // namespace
}  // namespace tilemf::test
