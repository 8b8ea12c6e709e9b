// The files beside the ratings, as people save them: titles, ids, features and a newcomer's export.
#include <gmock/gmock.h>

#include "tests/support/program.h"

namespace tilemf::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::UnorderedElementsAre;

class SideFiles : public ProgramTest {
 protected:
  SideFiles() {
    write("r.csv", "a,1,5\na,2,1\nb,1,5\nb,3,5\nb,5,4\nc,3,4\nc,4,2\nc,1,3\nd,5,5\nd,6,2\n");
    write("movies.csv",
          "movieId,title\n1,Alien (1979)\n2,Emma (1996)\n3,Emma (2009)\n4,1 (2013)\n5,Dune (1984)\n"
          "6,Heat (1995)\n");
    run_json("train r.csv -o m");
  }
};

TEST_F(SideFiles, TheTitleIsNeverACategoryOrAPrice) {
  write("one", "3\n");
  const std::string command = "recommend m --user a --items one --titles t.csv";
  for (const char* text : {"product_id,category,product_title\n3,fruit,Apple\n",
                           "item,price,description\n3,$1,Apple\n",
                           "plant_id,category_name,plant_name\n3,fruit,Apple\n",
                           "id,artist,title\n3,Ann,Apple\n", "StockCode,Description\n3,Apple\n",
                           "item,Bezeichnung\n3,Apple\n", "3,Apple,fruit\n4,Pear,fruit\n"}) {
    write("t.csv", text);
    EXPECT_THAT(column("title", command), ElementsAre("Apple")) << text;
  }
  for (const char* text :
       {"item,category\n3,fruit\n", "item,price\n3,$1\n", "sku,brand_name,size\n3,Acme,L\n",
        "3,fruit,Apple\n4,fruit,Pear\n", "3,$1.50,Apple\n4,$2,Pear\n"}) {
    write("t.csv", text);
    expect_error(command, 1, {"t.csv", "title"});
  }
}

TEST_F(SideFiles, ATableOfIdsGivesItsFirstOrItsNamedColumn) {
  for (const char* text : {"3,\n4,\n", "3,1\n4,2\n", "item;stock\n3;1,5\n4;2\n", "3\tone, two\n4\n",
                           "\"3\",\"x\ny\"\n\"4\",z\n", ",item_id\n1,3\n2,4\n", ",0\n1,3\n2,4\n",
                           "user,rank,item\nb,1,3\nb,2,4\n", "sep=;\nID;\n3;\n;\n4;\n"}) {
    write("ids", text);
    EXPECT_THAT(column("item", "recommend m --user d --items ids"), UnorderedElementsAre("3", "4"))
        << text;
    EXPECT_THAT(run("recommend m --user d --items ids -q").err, "") << text;
  }
  write("ids", "3,4,5\n");
  expect_error("recommend m --user d --items ids", 1, {"several ids"});
}

TEST_F(SideFiles, AnExportsIdsReadBack) {
  write("odd.csv", "\"a,b\",1,5\na,2,1\n\"two\nlines\",1,3\n\"x;y\",2,4\n=z,3,1\n\"# c\",3,2\n");
  run_json("train odd.csv --columns 1,2,3 -o odd");
  run_json("export odd -o out");
  EXPECT_THAT(column("user", "recommend odd --users out/users.csv --top 1 --min-ratings 1"),
              UnorderedElementsAre("a,b", "a", "two\nlines", "x;y", "=z", "# c"));
}

TEST_F(SideFiles, AnEndlessLineIsRefusedAtItsLimit) {
  for (const std::string command :
       {"recommend m --all --items -", "recommend m --users -", "recommend m --all --titles -",
        "train r.csv --model als --item-features -"}) {
    const Outcome outcome = shell("(echo 1,a; yes x | tr -d '\\n') | tilemf " + command);
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("line 2"), HasSubstr("limit of 1048576"))) << command;
  }
}

TEST_F(SideFiles, ALongQuotedFieldIsRefusedWithTheLimit) {
  std::string field = "\"";
  while (field.size() < 1'200'000) field += "some words\n";
  field += '"';
  write("id.csv", "user,item,rating\na,x,1\nb," + field + ",2\n");
  write("note.csv", "user,item,rating,note\na,x,1,\nb,x,2," + field + "\n");
  write("t.csv", "item,title\n1,x\n2," + field + "\n");
  for (const char* command : {"info id.csv", "info note.csv", "recommend m --all --titles t.csv"})
    expect_error(command, 1, {"line 3", "limit of 1048576"});
}

TEST_F(SideFiles, ANewcomersOwnExportIsOneUser) {
  const std::string command = "recommend m --min-ratings 1 --titles movies.csv --ratings ";
  write("ids.csv", "me,1,5\nme,3,1\nme,4,2\n");
  const std::string expected = run(command + "ids.csv").out;
  for (const char* text : {"Name,Year,Rating\nAlien,1979,5\nEmma,2009,1\n1,2013,2\n",
                           "Date,Name,Year,Letterboxd "
                           "URI,Rating\n2024-01-01,Alien,1979,u,5\n2024-01-01,Emma,2010,u,1\n"
                           "2024-01-01,1,2013,u,2\n2024-01-01,Heat,1995,u,\n",
                           "Const,Your Rating,Title,IMDb "
                           "Rating,Year\nt1,5,Alien,8,1979\nt2,1,Emma,8,2009\nt3,2,1,8,2013\n",
                           "My films\nTitle;Rating\nalien;5,0\nEmma (2009);1\n1;2\n"}) {
    write("own.csv", text);
    EXPECT_EQ(run(command + "own.csv").out, expected) << text;
  }
  write("own.csv", "Name,Year,Rating\nAlien,1979,5\nEmma,2009,1\n1,,2\nEmma,,3\nDune,2021,4\n");
  const Outcome outcome = run(command + "own.csv");
  EXPECT_EQ(outcome.out, expected);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("\"Dune (2021)\": the model has no such"),
                                 HasSubstr("\"Emma\": several")));

  expect_error("recommend m --ratings own.csv", 1, {"names no user", "--titles"});

  write("movies.csv",
        "id,name,year\n1,Alien,1979\n2,Emma,1996\n3,Emma,2009\n4,1,2013\n5,Dune,1984\n6,Heat,\n");
  EXPECT_EQ(run(command + "own.csv").out, run(command + "ids.csv").out);
}

TEST_F(SideFiles, CategoriesUnderAVagueHeaderAreNoTitles) {
  for (const char* header : {"item_id,label,product_description", "sku_code,category,long_text"}) {
    write("t.csv", header + std::string("\n3,fruit,Apple\n4,fruit,Pear\n"));
    expect_error("similar m --all --min-ratings 1 --titles t.csv", 1, {"t.csv", "\"title\""});
  }
}

TEST_F(SideFiles, PeopleUnderAnUnusualHeaderAreNotMerged) {
  write("two.csv", "name,movie,rating\nann,Alien,5\nbob,Heat,1\n");
  EXPECT_THAT(
      column("user", "recommend m --top 1 --titles movies.csv --ratings two.csv --columns 1,2,3"),
      ElementsAre("ann", "bob"));
  EXPECT_THAT(run("recommend m --titles movies.csv --ratings two.csv").out,
              Not(HasSubstr("\nme,")));
}

TEST_F(SideFiles, IdsThatAreFormulasAreGuardedInResultsOnly) {
  write("f.csv", "=u,=1+1,5\n=u,-5,1\nb,@ann,4\nb,+a(1),2\nb,-c|d,3\nb,@e!f,3\nb,=1+1,1\nc,-5,2\n");
  run_json("train f.csv -o f");
  const std::string predictions = run("predict f f.csv").out;
  for (const char* row : {"\n'=u,'=1+1,", ",-5,", ",@ann,", ",'+a(1),", ",\"'-c|d\",", ",'@e!f,"})
    EXPECT_THAT(predictions, HasSubstr(row));
  for (const std::string command :
       {"recommend f --all --min-ratings 1", "similar f --all --min-ratings 1"}) {
    EXPECT_THAT(run(command).out,
                AllOf(HasSubstr(",'=1+1,"), Not(HasSubstr(",=")), Not(HasSubstr("\n="))));
    EXPECT_THAT(run(command + " --json").out, Not(HasSubstr("'")));
  }
  run_json("eval f f.csv --per-user users.csv");
  EXPECT_THAT(read("users.csv"), HasSubstr("\n'=u,"));
  run_json("export f -o out");
  for (const char* name : {"out/users.csv", "out/items.csv", "out/seen.csv"})
    EXPECT_THAT(read(name), AllOf(HasSubstr("="), Not(HasSubstr("'"))));
}

TEST_F(SideFiles, FeaturesThatAreNotReadAsNumbersGetAWarning) {
  for (const auto& [before, after] :
       {std::pair{"$", ".25"}, {"\"", ",569.50\""}, {"", ".5%"}, {"", " kg"}, {"01/0", "/2024"}}) {
    std::string text = "item,tag,cost\n";
    for (const char* id : {"1", "2", "3", "4", "5", "6"})
      text += std::string(id) + ",t," + before + id + after + "\n";
    write("f.csv", text);
    EXPECT_THAT(
        run("train r.csv --model als --item-features f.csv -q").err,
        AllOf(HasSubstr("line 2"), HasSubstr("column \"cost\""), HasSubstr("left out; write")))
        << text;
  }
}

TEST_F(SideFiles, DatesAndCodesSurviveInAModel) {
  std::string text = "item,added,shelf\n";
  for (int id = 0; id < 200; ++id)
    text += std::to_string(id) + ',' + std::to_string(id % 28 + 1) + "/01/2024," +
            std::to_string(id % 40) + '\n';
  write("f.csv", text);
  run_json("train r.csv --model als --item-features f.csv -o f");
  write("new.csv", "item,added,shelf\nx,03/01/2024,2\ny,2024-01-03,2\nz,2024-01-03,99\n");
  write("pairs.csv", "a,x\na,y\n");
  const Json rows = run_json("predict f pairs.csv --item-features new.csv")["rows"];
  EXPECT_EQ(rows[0]["prediction"], rows[1]["prediction"]);
  EXPECT_EQ(run("predict f pairs.csv --item-features new.csv -q").err, "");
}

}  // namespace
}  // namespace tilemf::test
