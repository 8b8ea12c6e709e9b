#include "tests/support/program.h"

#include <cstdlib>
#include <stdexcept>

#include <fmt/format.h>
#include <sys/wait.h>

namespace tilemf::test {

std::string grid_csv() {
  std::string text;
  for (int user = 0; user < 200; ++user) {
    for (int item = 0; item < 200; ++item) {
      if ((7 * user + 3 * item) % 5 >= 2) continue;
      text += std::to_string(user) + ',' + std::to_string(item) + ',' +
              std::to_string(1 + (user % 7) * (item % 4) % 5) + '\n';
    }
  }
  return text;
}

std::string hot_item_csv(int64_t ratings, int users, int items) {
  std::string text;
  for (int64_t n = 0; n < ratings; ++n) {
    text += n % 10 < 3 ? fmt::format("{},0,{}\n", 3000 + n, 1 + n * n % 7 % 5)
                       : fmt::format("{},{},{}\n", n * 7919 % users, 1 + n * 104729 % items,
                                     1 + (n % users + n % items) % 5);
  }
  return text;
}

Outcome ProgramTest::shell(const std::string& command) const {
  // The streams lie beside the folder, so that a test can list the folder.
  const std::string folder = std::filesystem::path(path("")).parent_path();
  const std::string script = "cd '" + folder + "' && PATH='" TILEMF_BIN_DIR "':$PATH && { " +
                             command + "\n} </dev/null >'" + folder + ".out' 2>'" + folder +
                             ".err'";
  const int status = std::system(script.c_str());
  Outcome outcome{WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                  read_file(folder + ".out"), read_file(folder + ".err")};
  std::filesystem::remove(folder + ".out");
  std::filesystem::remove(folder + ".err");
  return outcome;
}

Json ProgramTest::run_json(const std::string& arguments) const {
  const Outcome outcome = run(arguments + " --json");
  if (outcome.exit_code != 0) throw std::runtime_error(arguments + " failed: " + outcome.err);
  return Json::parse(outcome.out);
}

std::vector<std::string> ProgramTest::column(const std::string& name,
                                             const std::string& arguments) const {
  std::vector<std::string> values;
  const Json result = run_json(arguments);
  for (const Json& row : result["rows"]) values.push_back(row[name]);
  return values;
}

void ProgramTest::expect_error(const std::string& arguments, int exit_code,
                               const std::vector<std::string>& parts) const {
  const Outcome outcome = run(arguments);
  EXPECT_EQ(outcome.exit_code, exit_code) << arguments << '\n' << outcome.err;
  EXPECT_EQ(outcome.out, "") << arguments;
  const size_t message = outcome.err.find("error: ");
  for (const std::string& part : parts) {
    EXPECT_NE(outcome.err.find(part, message), std::string::npos)
        << arguments << "\nlacks '" << part << "' in: " << outcome.err;
  }
}

void ProgramTest::synth_for_threads(const std::string& name) const {
  run_json("synth --users 3000 --items 1000 --ratings 320000 -o " + name);
  const Json bench = run_json("bench " + name +
                              " --holdout 0.34 --rank 1 --epochs 1 --repeats 1 --threads 1"
                              " --scheduler dsgd");
  EXPECT_GE(bench.at("useful_threads"), 2);
}

}  // namespace tilemf::test
