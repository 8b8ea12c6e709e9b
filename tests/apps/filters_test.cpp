// Which users get lists, which items the lists hold, and how both are named.
#include <gmock/gmock.h>

#include "tests/support/program.h"

namespace tilemf::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

class Filters : public ProgramTest {
 protected:
  Filters() {
    write("r.csv",
          "a,1,5\na,2,1\nb,1,5\nb,3,5\nb,\"=x,y\",4\nc,3,4\nc,4,2\nc,1,3\n\"[d]\",\"=x,y\",5\n");
    write("movies.csv",
          "movieId,title\n1,\"Matrix, The (1999)\"\n2,Emma (1996)\n3,Emma (2009)\n4,=1+1\n"
          "\"=x,y\",Up (2009)\n99,Up (1984)\n");
    run_json("train r.csv --model als -o m");
  }
};

TEST_F(Filters, AnIdFileReadsTheSameHoweverItWasSaved) {
  using namespace std::string_literals;
  for (const std::string& text : {"3\n=x,y\n"s, "3\n=x,y"s,
                                  "\xEF\xBB\xBF"
                                  "3\r\n=x,y\r\n"s,
                                  "\n 3 \n\n3\n\"=x,y\"\n\n"s, "item_id\r3\r=x,y\r"s,
                                  "\xFF\xFE"
                                  "3\0\n\0=\0x\0,\0y\0"s}) {
    write("ids", text);
    EXPECT_THAT(column("item", "recommend m --user a --items ids"),
                UnorderedElementsAre("3", "=x,y"));
    EXPECT_THAT(column("item", "recommend m --user a --exclude ids"), ElementsAre("4"));
    EXPECT_THAT(column("similar", "similar m --item 3 --items ids"), ElementsAre("=x,y"));
    EXPECT_EQ(run("recommend m --user a --items ids -q").err, "");
  }
  write("users", "\xEF\xBB\xBFuser\r\nc\r\n\r\n[d]\r\nc\r\na\r\n");
  EXPECT_THAT(column("user", "recommend m --users users --top 1"), ElementsAre("c", "[d]", "a"));
  EXPECT_THAT(column("user", "recommend --user c --user [d] --user c m --top 1"),
              ElementsAre("c", "[d]"));
}

TEST_F(Filters, EmptyUnknownAndBrokenListsAreNeverSilent) {
  write("empty", "");
  write("some", "3\nnone\nnothing\n");
  write("every", "1\n2\n3\n4\n=x,y\n");
  write("quoted", "\"3\n4\"\n");
  write("latin", "3\n\xE9\n");
  EXPECT_EQ(run("recommend m --users empty").out, "user,rank,item,score\n");
  EXPECT_THAT(run("recommend m --users empty -q").err, HasSubstr("names no user"));
  EXPECT_EQ(run("recommend m --all --exclude empty").out, run("recommend m --all").out);
  for (const std::string command : {"recommend m --all", "similar m --all", "eval m r.csv"}) {
    for (const auto& [filter, cause] :
         {std::pair(" --items empty", "--items names no item"),
          std::pair(" --exclude every", "--exclude leaves no item")}) {
      if (command.starts_with("eval")) {
        expect_error(command + filter, 1, {"leaves no item"});
      } else {
        EXPECT_THAT(column("item", command + filter), IsEmpty());
        EXPECT_THAT(run(command + filter + " -q").err, HasSubstr(cause));
      }
    }
    expect_error(command + " --exclude quoted", 1, {"quoted: line 1"});
    expect_error(command + " --items latin", 1, {"latin: line 2", "--encoding"});
    expect_error(command + " --items some --min-ratings 3", 1, {"at most 2"});
    expect_error(command + " --items - --exclude -", 2, {"standard input"});
    for (const std::string flag : {" --items", " --exclude"}) {
      EXPECT_THAT(run(command + flag + " some -q").err, HasSubstr("lacks 2 of the 3 items"));
    }
  }
  EXPECT_THAT(column("item", "recommend m --user a --items latin --encoding latin1"),
              ElementsAre("3"));
}

TEST_F(Filters, AnUnknownUserIsRefusedSkippedOrGivenThePopularItems) {
  write("seen.csv", "z,3\na,3\na,77\n");
  const std::string command = "recommend m --user z --user a --top 2 --explain 1 --seen seen.csv";
  expect_error(command, 1, {"no user 'z'", "--unknown skip"});
  EXPECT_THAT(column("user", command + " --unknown skip"), ElementsAre("a", "a"));
  EXPECT_THAT(column("item", command + " --unknown skip"), UnorderedElementsAre("4", "=x,y"));
  const Outcome popular = run(command + " --unknown popular -q");
  EXPECT_THAT(popular.out, HasSubstr("z,1,1,3,\nz,2,\"'=x,y\",2,\na,1,"));
  EXPECT_THAT(popular.err, testing::AllOf(HasSubstr("lacks 1 of the 2 users"),
                                          HasSubstr("1 an item that m lacks")));
}

TEST_F(Filters, SeenPairsMayBeNoneOrHaveAnyOtherColumns) {
  for (const std::string text : {"", "user,item\n"}) {
    write("seen.csv", text);
    EXPECT_EQ(run("recommend m --all --seen seen.csv").out, run("recommend m --all").out);
  }
  write("seen.csv", "customer_id,product_id,event,price\na,3,view,\na,4,buy,9\n");
  EXPECT_THAT(column("item", "recommend m --user a --seen seen.csv"), ElementsAre("=x,y"));
}

TEST_F(Filters, FreshRatingsBringBackNothingThatAUserHasSeen) {
  write("fresh.csv", "a,3,5\nnew,3,5\n");
  EXPECT_THAT(column("item", "recommend m --ratings fresh.csv"),
              UnorderedElementsAre("4", "=x,y", "1", "2", "4", "=x,y"));
}

TEST_F(Filters, ATitleServesForAnIdUnlessItIsAmbiguous) {
  const std::string similar = "similar m --top 1 --titles movies.csv --item ";
  for (const auto& [title, id] : {std::pair("'Matrix, The (1999)'", "1"),
                                  {"'the matrix'", "1"},
                                  {"Matrix", "1"},
                                  {"'emma (2009)'", "3"},
                                  {"Up", "=x,y"},
                                  {"2", "2"}}) {
    EXPECT_THAT(column("item", similar + title), ElementsAre(id)) << title;
  }
  expect_error(similar + "Emma", 1, {"\"Emma (1996)\" (id 2)", "\"Emma (2009)\" (id 3)"});
  expect_error(similar + "atri", 1, {"\"Matrix, The (1999)\" (id 1)"});
  expect_error(similar + "'Up (1984)'", 1, {"no item"});

  write("numbers.csv", "movieId,title\n1,Heat\n2,1 (2006)\n");
  EXPECT_THAT(run("similar m --item 1 --titles numbers.csv -q").err,
              HasSubstr("\"1 (2006)\" (id 2)"));

  const std::string recommend = "recommend m --titles movies.csv --ratings ";
  write("ids.csv", "me,1,5\nme,2,1\n");
  write("titles.csv", "me,The Matrix,5\nme,Emma (1996),1\nme,Heat,4\n");
  const Outcome by_title = run(recommend + "titles.csv");
  EXPECT_EQ(by_title.out, run(recommend + "ids.csv").out);
  EXPECT_THAT(by_title.err, HasSubstr("such as \"Heat\""));
  write("vague.csv", "me,Emma,5\n");
  expect_error(recommend + "vague.csv", 1, {"fits 2 items"});
  write("twice.csv", "me,1,5\nme,The Matrix,1\n");
  expect_error(recommend + "twice.csv", 1, {"in two ways"});
}

TEST_F(Filters, ReasonsAreLikedItemsAndCannotBeFormulas) {
  EXPECT_THAT(column("because", "recommend m --user a --explain 5"),
              testing::Each(testing::AnyOf("1", IsEmpty())));
  const std::string command = "recommend m --user [d] --top 1 --explain 1";
  EXPECT_THAT(run(command).out, testing::EndsWith(",\"'=x,y\"\n"));
  EXPECT_THAT(column("because", command), ElementsAre("=x,y"));
  EXPECT_THAT(column("because", command + " --titles movies.csv"), ElementsAre("Up (2009)"));
}

TEST_F(Filters, RowsGoToAFileWholeOrNotAtAll) {
  for (const std::string command : {"recommend m --all", "similar m --all", "predict m r.csv"}) {
    EXPECT_EQ(run(command + " -o rows").out, "");
    EXPECT_EQ(read("rows"), run(command).out);
    const Json summary = run_json(command + " -o rows");
    EXPECT_EQ(summary["written"], Json::parse(read("rows"))["rows"].size());
    expect_error(command + " -o m", 2, {"would overwrite"});
  }
  expect_error("recommend m --all --titles . -o movies.csv", 2, {"would overwrite"});
  write("rows", "old");
  shell("yes a,1 | head -100000 > pairs.csv; echo a, >> pairs.csv");
  expect_error("predict m pairs.csv -o rows", 1, {"line 100001"});
  EXPECT_EQ(read("rows"), "old");
}

TEST_F(Filters, NoClipGivesRawScores) {
  run_json("train r.csv --model mf --init uniform --init-scale 3 --lr 1e-9 --epochs 1 -o wild");
  write("pair.csv", "a,3\n");
  write("three", "3\n");
  EXPECT_EQ(run_json("predict wild pair.csv")["rows"][0]["prediction"], 5);
  EXPECT_NEAR(run_json("predict wild pair.csv --no-clip")["rows"][0]["prediction"],
              run_json("recommend wild --user a --items three")["rows"][0]["score"], 1e-3);
}

TEST_F(Filters, SplitByLastKeepsOneRatingOfEachUser) {
  write("t.csv", "a,1,5,30\na,2,4,-10\na,3,3,20\na,4,2,5\nb,1,1,7\nb,2,1,8\nc,1,2,99\n");
  const std::string split = "split t.csv --train x.csv --test y.csv ";
  run_json(split + "--by last --count 2");
  EXPECT_EQ(shell("tail -n +2 y.csv | sort").out, "a,1,5,30\na,3,3,20\nb,2,1,8\n");
  expect_error(split + "--by last --fraction 0.5", 2, {"--count"});
  expect_error(split + "--count 1", 2, {"--by last"});
  EXPECT_THAT(run("split r.csv --by last --train x.csv --test y.csv").err,
              testing::HasSubstr("last lines count as the latest"));
}

}  // namespace
}  // namespace tilemf::test
