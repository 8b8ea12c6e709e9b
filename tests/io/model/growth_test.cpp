// Models and checkpoints can gain settings, metrics and families without misleading any reader.

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "core/ratings/pairs.h"
#include "io/model/model_file.h"
#include "tests/support/files.h"
#include "tests/support/forge.h"
#include "tests/support/ratings.h"

namespace tilemf::test {
namespace {

class ModelGrowth : public FolderTest {
 protected:
  Forgery saved(const History& history) const {
    const Factorization model(choose_settings({.rank = 2, .lr_decay = Decay::kNone}, ratings_),
                              ratings_);
    save_model({model, history, rated_items_of(ratings_, ratings_.owner)}, path("model"));
    return Forgery::of(read_file(path("model"))).value();
  }

  TrainedModel open_with(const std::function<void(nlohmann::json&)>& change) const {
    Forgery file = saved({});
    nlohmann::json settings = nlohmann::json::parse(file.section("settings"));
    change(settings);
    file.section("settings") = settings.dump();
    return open_model(write("changed", file.file()));
  }

  static auto asks_to_upgrade(const std::string& unknown) {
    using namespace testing;
    return ThrowsMessage<Error>(
        AllOf(HasSubstr(unknown), HasSubstr("upgrade tilemf"), Not(HasSubstr("damaged"))));
  }

  Store ratings_ = store_of({{0, 0, 5}, {0, 1, 3}, {1, 0, 4}});
};

TEST_F(ModelGrowth, AMissingSettingGetsItsDefaultAndAnUnknownOneIsPassedOver) {
  const Settings settings = open_with([](nlohmann::json& json) {
                              for (const char* key : {"model", "lr_decay", "seed", "epochs"})
                                json.erase(key);
                              json["colour"] = "blue";
                            }).model.settings;
  EXPECT_EQ(settings.model, ModelKind::kBiased);
  EXPECT_EQ(settings.lr_decay, Decay::kLinear);
  EXPECT_EQ(settings.seed, 1);
  EXPECT_EQ(settings.epochs, 30);
  EXPECT_EQ(settings.rank, 2);
}

TEST_F(ModelGrowth, AnUnknownNameAsksForAnUpgrade) {
  for (const char* key : {"model", "link"}) {
    EXPECT_THAT([&] { open_with([&](nlohmann::json& json) { json[key] = "later"; }); },
                asks_to_upgrade(fmt::format("the {} 'later'", key)));
  }
  Forgery file = saved({{{{{MetricKind::kMae}, 1}}, {}}});
  file.section("history.columns") = R"({"train": ["later"], "valid": []})";
  EXPECT_THAT([&] { open_model(write("changed", file.file())); },
              asks_to_upgrade("the metric 'later'"));
}

TEST_F(ModelGrowth, AHistoryKeepsAnyMetrics) {
  const Score rmse{{MetricKind::kRmse}, 0.9};
  const History ranked{{{rmse}, {{{MetricKind::kNdcg, 10}, 0.25}, rmse}}};
  EXPECT_EQ(saved(ranked).header.version, kModelFile.version);
  EXPECT_EQ(open_model(path("model")).history, ranked);
}

TEST(Metric, HasANameAndADirection) {
  for (const char* name : {"rmse", "mae", "ndcg@10", "recall@20"}) {
    const Metric metric = Metric::named(name).value();
    EXPECT_EQ(metric.name(), name);
    EXPECT_EQ((Score{metric, 2}.loss() < Score{metric, 1}.loss()), metric.top > 0) << name;
  }
  for (const char* name : {"", "ndcg", "ndcg@0", "ndcg@x", "rmse@5"})
    EXPECT_FALSE(Metric::named(name)) << name;
}

}  // namespace
}  // namespace tilemf::test
