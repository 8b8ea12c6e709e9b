// Each release's files give the results that the release got from them, and a seed holds out the
// same ratings. tests/fixtures/README.md describes the records.

#include "tests/support/program.h"

namespace tilemf::test {
namespace {

// Objects may have gained keys. All else is as recorded.
void expect_recorded(const Json& actual, const Json& recorded, double tolerance,
                     const std::string& where = "") {
  if (recorded.is_object()) {
    for (const auto& [key, part] : recorded.items()) {
      ASSERT_TRUE(actual.contains(key)) << where << " lacks " << key;
      // A recorded time is one that a checkpoint holds.
      expect_recorded(actual[key], part, key == "seconds" ? 0 : tolerance, where + '/' + key);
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

TEST_P(RecordedFiles, CheckpointsTrainOnToTheSameModels) {
  const Json all = cases(GetParam() + "-checkpoints.json");
  for (const auto& [file, steps] : all.items()) {
    SCOPED_TRACE(file);
    // bpmf rounds its draws to bfloat16. Where a change in the last bit tips one of them over,
    // predictions move by up to 0.004. Another chain's differ by tenths.
    replay(steps, file.starts_with(GetParam() + "-bpmf") ? 5e-3 : 1e-5);
  }
}

INSTANTIATE_TEST_SUITE_P(RecordedResults, RecordedFiles, testing::Values("v1", "v2"),
                         [](const auto& release) { return release.param; });

}  // namespace
}  // namespace tilemf::test
