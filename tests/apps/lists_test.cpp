// recommend, similar and eval --top, mostly on models whose numbers are set by hand.
#include <map>

#include <gmock/gmock.h>

#include "core/ratings/pairs.h"
#include "io/model/model_file.h"
#include "io/store/load_ratings.h"
#include "tests/support/program.h"

namespace tilemf::test {
namespace {

using testing::HasSubstr;

class Lists : public ProgramTest {
 protected:
  // Saves "m", an mf model of rank 2 with these vectors, by id. The others are zeros.
  void make_model(const std::string& ratings,
                  const std::map<std::string, std::array<float, 2>>& vectors) const {
    const Store store = load_ratings(write("train.csv", ratings), {}).store;
    Factorization model({.model = ModelKind::kMf, .rank = 2, .epochs = 1, .user_reg = 0.25}, store);
    for (Factors* side : {&model.users, &model.items}) {
      for (uint32_t row = 0; row < side->rows(); ++row) {
        const auto found = vectors.find(std::string(side->ids[row]));
        if (found != vectors.end()) std::ranges::copy(found->second, side->row(row));
      }
    }
    save_model({model, {}, rated_items_of(store, store.owner)}, path("m"));
  }

  // User a rated only s, and ranks the others x, p, y, q, r. The most rated are r, then y.
  void make_ranked_model() const {
    make_model("a,s,3\nb,x,5\nb,p,1\nb,y,3\nb,q,3\nb,r,3\nc,r,3\nc,y,3\nd,r,3\n", {{"a", {1, 0}},
                                                                                   {"s", {9, 0}},
                                                                                   {"x", {5.4F, 0}},
                                                                                   {"p", {5.1F, 0}},
                                                                                   {"y", {3, 1}},
                                                                                   {"q", {2, 0}},
                                                                                   {"r", {1, 0}}});
  }
};

TEST_F(Lists, RankUnratedItemsByUnclippedScore) {
  make_ranked_model();
  EXPECT_EQ(run("recommend m --user a --top 3").out,
            "user,rank,item,score\na,1,x,5.4\na,2,p,5.1\na,3,y,3\n");
  EXPECT_EQ(run("recommend m --user a --min-ratings 2 --top 4000000000").out,
            "user,rank,item,score\na,1,y,3\na,2,r,1\n");
  EXPECT_EQ(run_json("recommend m --user b --min-ratings 2"),
            Json({{"rows", Json::array()}, {"min_ratings", 2}}));
}

TEST_F(Lists, SettleTiesByRatingsThenIdAndOrderUsersById) {
  make_model("10,s,1\n9,s,1\nb,10,1\nb,9,1\nb,k,1\nb,z,1\nc,z,1\n", {});
  EXPECT_EQ(shell("tilemf recommend m --all | head -6 | cut -d, -f1,3").out,
            "user,item\n9,z\n9,9\n9,10\n9,k\n10,z\n");
}

TEST_F(Lists, TakeMemoryThatDoesNotFollowUsersTimesItems) {
  std::string ratings;
  for (int n = 0; n < 60'000; ++n) {
    ratings += std::to_string(n / 3) + ',' + std::to_string(n % 5000) + ',' +
               std::to_string(1 + n % 7 % 5) + '\n';
  }
  write("wide.csv", ratings);
  run_json("train wide.csv --rank 4 --epochs 2 -o m");
  const auto peak_megabytes = [&](const std::string& flags) {
    return std::stoi(shell("/usr/bin/python3 -c 'import os, resource; "
                           "os.system(\"tilemf recommend m --threads 2 " +
                           flags +
                           " > lists.csv\"); "
                           "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10)'")
                         .out);
  };
  const int for_one = peak_megabytes("--user 0");
  EXPECT_LT(peak_megabytes("--all"), for_one + 100);  // all scores would take 400
  const std::string lists = read("lists.csv");
  EXPECT_EQ(std::ranges::count(lists, '\n'), 1 + 200'000);
  EXPECT_TRUE(run("recommend m --all --threads 5").out == lists);
}

TEST_F(Lists, LeaveOutBarelyRatedItemsOfALargeCatalogByDefault) {
  // Four users rated the common items, and one the item with the best score.
  const auto best_among = [&](int common_items, const std::string& flags) {
    std::string ratings = "a,own,3\nb,rare,5\n";
    for (int n = 0; n < 4 * common_items; ++n) {
      ratings += std::to_string(n % 4) + ',' + std::to_string(n / 4) + ",3\n";
    }
    make_model(ratings, {{"a", {1, 0}}, {"rare", {5, 0}}, {"7", {4, 0}}});
    return run_json("recommend m --user a " + flags)["rows"][0]["item"];
  };
  EXPECT_EQ(best_among(999, ""), "rare");
  EXPECT_EQ(best_among(1000, "--top 101"), "7");
  EXPECT_EQ(best_among(1000, "--min-ratings 1"), "rare");
  EXPECT_EQ(best_among(1000, ""), "7");
  EXPECT_THAT(run("recommend m --user a").err, HasSubstr("1,000 of 1,002 items with 2 or more"));
}

TEST_F(Lists, JoinTitlesAsHarmlessText) {
  make_ranked_model();
  write("movies.csv",
        "movieId,title,genres\nx,\"Good, the "
        "\"\"Bad\"\"\",Western\np,=1+1,Drama\ny,a\x1b[2Jb,Drama\n");
  const std::string command = "recommend m --user a --top 4 --titles movies.csv";
  const Outcome outcome = run(command);
  EXPECT_EQ(outcome.out,
            "user,rank,item,score,title\na,1,x,5.4,\"Good, the \"\"Bad\"\"\"\na,2,p,5.1,'=1+1\n"
            "a,3,y,3,a\\x1b[2Jb\na,4,q,2,\n");
  EXPECT_THAT(outcome.err, HasSubstr("no title for 3 of the model's 6 items"));
  const Json rows = run_json(command)["rows"];
  EXPECT_EQ(rows[1], Json::parse(R"({"user":"a","rank":2,"item":"p","score":5.1,"title":"=1+1"})"));
  EXPECT_EQ(rows[2]["title"], "a\x1b[2Jb");
}

TEST_F(Lists, ServeNewUsers) {
  make_ranked_model();
  write("new.csv", "me,r,5\nme,unheard,9\nnobody,unheard,1\n");
  // (5 - p)^2 + p^2 / 4 is least at p = 4.
  const Outcome outcome = run("recommend m --ratings new.csv --top 1");
  EXPECT_EQ(outcome.out, "user,rank,item,score\nme,1,s,36\nnobody,1,r,3\n");
  EXPECT_THAT(outcome.err, HasSubstr("left out 2 of 3 ratings"));
  EXPECT_THAT(outcome.err, HasSubstr("1 user with none"));
  EXPECT_THAT(outcome.err, HasSubstr("one scale"));

  write("known.csv", "a,s,3\n");
  const Outcome known = run("recommend m --ratings known.csv");
  EXPECT_THAT(known.out, testing::Not(HasSubstr(",s,")));
  EXPECT_THAT(known.err, HasSubstr("already has 1"));
}

TEST_F(Lists, ServeANewUserWithNoKnownItemAtTheDefaultRank) {
  write("t.csv", kTinyCsv);
  write("new.csv", "me,x,5\nnobody,unheard,1\n");
  for (const std::string model : {"mf", "biased", "pmf", "pmf --link logistic", "bpmf"}) {
    run_json("train t.csv --epochs 5 -o m --model " + model);
    const Json rows = run_json("recommend m --ratings new.csv")["rows"];
    ASSERT_EQ(rows.size(), 2 + 3) << model;
    EXPECT_EQ(rows[4]["user"], "nobody");
    EXPECT_TRUE(rows[4]["score"].is_number()) << model;
  }
}

TEST_F(Lists, OfSimilarItemsGoByCosine) {
  make_model("a,x,1\na,y,2\na,z,3\na,w,4\nb,z,1\n", {{"x", {3, 4}}, {"y", {6, 8}}, {"z", {4, -3}}});
  EXPECT_EQ(run("similar m --item x").out, "item,rank,similar,score\nx,1,y,1\nx,2,z,0\nx,3,w,0\n");
  EXPECT_EQ(run("similar m --item w --top 1").out, "item,rank,similar,score\nw,1,z,0\n");
}

TEST_F(Lists, AreJudgedBesideTheMostPopularItems) {
  make_ranked_model();
  // Only x and y count: p is below the mean, s was rated in training, and the user e is unknown.
  write("test.csv", "a,x,5\na,y,3\na,p,2\na,s,5\ne,x,5\nb,s,1\n");
  const Json five = run_json("eval m test.csv --top 5");
  EXPECT_EQ(five["ranked_users"], 1);
  EXPECT_NEAR(five["precision"], 0.4, 1e-12);
  EXPECT_NEAR(five["recall"], 1, 1e-12);
  EXPECT_NEAR(five["ndcg"], 0.9197, 5e-5);
  EXPECT_NEAR(five["popular"]["ndcg"], 0.6241, 5e-5);  // of r, y, p, q, x

  write("test.csv", "a,x,5\na,y,4\na,unheard,5\n");
  const Json one = run_json("eval m test.csv --top 1 --relevant 5");
  EXPECT_EQ(one["precision"], 1);
  EXPECT_EQ(one["recall"], 0.5);
  EXPECT_EQ(one["ndcg"], 1);
  EXPECT_EQ(one["popular"]["precision"], 0);

  EXPECT_TRUE(run_json("eval m train.csv --top 5")["ndcg"].is_null());
  EXPECT_FALSE(run_json("eval m test.csv").contains("ndcg"));
}

TEST_F(Lists, ErrorsAreRootMeanSquareAndMeanAbsolute) {
  make_model(kTinyCsv, {{"a", {1, 0}}, {"x", {2, 0}}, {"y", {5, 0}}});
  write("test.csv", "a,x,1\na,y,3\n");
  const Json result = run_json("eval m test.csv");
  EXPECT_NEAR(result["rmse"], 1.58114, 5e-6);
  EXPECT_EQ(result["mae"], 1.5);
}

TEST_F(Lists, ErrorsOnRatingsWithOtherIdsComeWithAWarning) {
  make_model(kTinyCsv, {});
  write("users.csv", "a.0,x,5\n");
  write("items.csv", "a,x.0,5\n");
  write("some.csv", "a,new,5\nnew,x,5\n");
  for (const std::string command :
       {"eval m", "train train.csv --valid", "tune train.csv --trials 1 --valid"}) {
    EXPECT_THAT(run(command + " users.csv -q").err, HasSubstr("users.csv: none of its"));
    EXPECT_THAT(run(command + " items.csv -q").err, HasSubstr("items.csv: none of its"));
    EXPECT_EQ(run(command + " some.csv -q").err, "");
  }
}

TEST_F(Lists, RefuseWhatCannotWork) {
  make_ranked_model();
  write("strange.csv", "me,unheard,3\n");
  expect_error("recommend m", 2, {"--user", "--all", "--ratings"});
  expect_error("recommend m --all --user a", 2, {"one of"});
  expect_error("recommend m --all --top 0", 2, {"--top 0"});
  expect_error("eval m train.csv --relevant 4", 2, {"--top"});
  expect_error("recommend m --user nobody", 1, {"'nobody'", "--ratings"});
  expect_error("similar m --item nothing", 1, {"'nothing'"});
  expect_error("recommend m --all --min-ratings 4", 1, {"at most 3"});
  EXPECT_THAT(run("recommend m --ratings strange.csv -q").err,
              HasSubstr("strange.csv: the model knows none of its items"));
  expect_error("recommend m --all --titles absent.csv", 1, {"absent.csv"});
}

}  // namespace
}  // namespace tilemf::test
