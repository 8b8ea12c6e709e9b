// Each release's files give the results that the release got from them, and a seed holds out the
// same ratings. tests/fixtures/README.md describes the records.

#include "tests/support/program.h"

namespace tilemf::test {
namespace {

constexpr double kRounding = 1e-5;

// Objects may have gained keys. All else is as recorded.
void expect_recorded(const Json& actual, const Json& recorded, double tolerance,
                     const std::string& where = "") {
  if (recorded.is_object()) {
    for (const auto& [key, part] : recorded.items()) {
      ASSERT_TRUE(actual.contains(key)) << where << " lacks " << key;
      // A recorded time is one that a checkpoint holds. Baselines do not depend on the training, so
      // they show that a resumed run holds out the same ratings.
      const double own = key == "seconds" ? 0 : key == "baselines" ? kRounding : tolerance;
      expect_recorded(actual[key], part, own, where + '/' + key);
    }
  } else if (recorded.is_array() && actual.is_array()) {
    ASSERT_EQ(actual.size(), recorded.size()) << where;
    for (size_t n = 0; n < recorded.size(); ++n) {
      expect_recorded(actual[n], recorded[n], tolerance, where + '/' + std::to_string(n));
    }
  } else if (recorded.is_number_float() && actual.is_number()) {
    EXPECT_NEAR(actual.get<double>(), recorded.get<double>(), tolerance) << where;
  } else {
    EXPECT_EQ(actual, recorded) << where;
  }
}

class RecordedResults : public ProgramTest {
 protected:
  RecordedResults() { shell("cp '" + source_path("tests/fixtures") + "'/v[0-9]* ."); }

  Json cases(const std::string& file) const {
    Json all = Json::parse(read(file));
    EXPECT_FALSE(all.empty()) << file;
    return all;
  }

  void resume(const std::string& file, const Json& steps) const;

  void replay(const Json& steps, double tolerance) const {
    for (const Json& step : steps) {
      const std::string command = step.at("run");
      SCOPED_TRACE(command);
      const Outcome outcome = shell(command);
      ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
      if (!step.contains("prints")) continue;
      const Json& recorded = step["prints"];
      expect_recorded(recorded.is_string() ? Json(outcome.out) : Json::parse(outcome.out), recorded,
                      tolerance);
    }
  }
};

// Replays the records of one release. The parameter is the prefix of that release's files.
class RecordedFiles : public RecordedResults, public testing::WithParamInterface<std::string> {};

TEST_P(RecordedFiles, StoresHoldTheirRatings) {
  for (const Json& steps : cases(GetParam() + "-stores.json")) replay(steps, 0);
}

TEST_P(RecordedFiles, ModelsPredictRecommendFoldInAndExport) {
  for (const Json& steps : cases(GetParam() + "-models.json")) replay(steps, 1e-5);
}

// Replays a checkpoint's steps. A run with another seed or state would differ by far more.
void RecordedResults::resume(const std::string& file, const Json& steps) const {
  const Json checkpoint = run_json("info " + file);
  if (checkpoint.at("model") == "als" || checkpoint.at("model") == "bpr") {
    return replay(steps, kRounding);
  }
  // bpmf rounds its draws to bfloat16, and a change in the last bit can tip one of them over. SGD
  // forms other batches than the release that began the run.
  if (checkpoint.at("precision") != "int16") return replay(steps, 5e-3);
  // In 16 bits, other ratings also take the lumps of regularization. The scores stay close, but
  // single predictions move, and close items change places in a list.
  for (Json step : steps) {
    const std::string command = step.at("run");
    if (command.starts_with("tilemf recommend")) step.erase("prints");
    replay(Json::array({step}), command.starts_with("tilemf predict") ? 0.25 : 0.02);
  }
}

TEST_P(RecordedFiles, CheckpointsTrainOnToTheSameModels) {
  const Json all = cases(GetParam() + "-checkpoints.json");
  for (const auto& [file, steps] : all.items()) {
    SCOPED_TRACE(file);
    resume(file, steps);
  }
}

INSTANTIATE_TEST_SUITE_P(RecordedResults, RecordedFiles, testing::Values("v1", "v2"),
                         [](const auto& release) { return release.param; });

}  // namespace
}  // namespace tilemf::test
