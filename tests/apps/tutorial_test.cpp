// The commands of docs/tutorial.md succeed, and print what the page shows.

#include <algorithm>
#include <cmath>
#include <regex>
#include <sstream>

#include "tests/support/program.h"

namespace tilemf::test {
namespace {

std::vector<std::string> split_into_lines(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

// A block of commands, and the lines of output that the page shows below it.
struct TutorialStep {
  std::string commands;
  std::vector<std::string> shown;
};

std::vector<TutorialStep> tutorial_steps() {
  std::vector<TutorialStep> steps;
  std::string fence;
  for (const std::string& line : split_into_lines(read_file(source_path("docs/tutorial.md")))) {
    if (line.starts_with("```")) {
      fence = line;
      if (fence == "```sh") steps.emplace_back();
    } else if (fence == "```sh") {
      steps.back().commands += line + '\n';
    } else if (fence == "```text" && !steps.empty() && line != "...") {
      steps.back().shown.push_back(line);
    }
  }
  return steps;
}

// Whether the lines are the same, apart from what depends on the machine: the threads, the
// instruction set, and the last digits of fractions.
bool is_as_shown(const std::string& printed, const std::string& shown) {
  constexpr double kSlack = 0.005;
  static const std::regex machine(R"(\d+ threads? \(\w+\))");
  static const std::regex fraction(R"(\d+\.\d+)");
  const auto words_of = [](const std::string& line) {
    return std::regex_replace(std::regex_replace(line, machine, "#"), fraction, "#");
  };
  const auto is_near = [](const std::smatch& one, const std::smatch& other) {
    return std::abs(std::stod(one.str()) - std::stod(other.str())) <= kSlack;
  };
  using Matches = std::sregex_iterator;
  return words_of(printed) == words_of(shown) &&
         std::equal(Matches(printed.begin(), printed.end(), fraction), Matches(),
                    Matches(shown.begin(), shown.end(), fraction), Matches(), is_near);
}

using Tutorial = ProgramTest;

TEST_F(Tutorial, PrintsWhatThePageShows) {
  REQUIRE_REAL_DATA();
  const Outcome zip = shell("cd '" + real_data("ml-latest-small/..") + "' && cmake -E tar cf '" +
                            path("ml-latest-small.zip") + "' --format=zip ml-latest-small");
  ASSERT_EQ(zip.exit_code, 0) << zip.err;
  const std::vector<TutorialStep> steps = tutorial_steps();
  ASSERT_GE(steps.size(), 7);
  for (const TutorialStep& step : steps) {
    const Outcome outcome = shell("set -e\n" + step.commands);
    ASSERT_EQ(outcome.exit_code, 0) << step.commands << outcome.err;
    const std::vector<std::string> printed = split_into_lines(outcome.out + outcome.err);
    for (const std::string& shown : step.shown) {
      const auto matches = [&](const std::string& line) { return is_as_shown(line, shown); };
      EXPECT_TRUE(std::ranges::any_of(printed, matches)) << step.commands << "does not print\n"
                                                         << shown << "\nbut\n"
                                                         << outcome.out << outcome.err;
    }
  }
  EXPECT_TRUE(std::filesystem::exists(path("factors/model.json")));
}

}  // namespace
}  // namespace tilemf::test
