#include <gmock/gmock.h>

#include "core/error.h"
#include "core/limits.h"
#include "tests/io/text/reading.h"

namespace tilemf::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

using PairTable = ReadingTest;
using ListLines = ReadingTest;

const std::string kPairs = "a,x\na,y\nb,x\na,x\n";
const Rows kPairRows{{"a", "x"}, {"a", "y"}, {"b", "x"}, {"a", "x"}};

TextOptions choosing(const std::string& list) {
  TextOptions options;
  options.columns = list;
  return options;
}

TextOptions as_lists(const std::string& delimiter = "") {
  TextOptions options;
  options.layout = TextLayout::kLists;
  options.delimiter = delimiter;
  return options;
}

TEST_F(PairTable, TwoColumnsHaveNoValues) {
  for (const char* separator : {",", "\t", "::", ";", "|", " ", ", "}) {
    for (const char* top :
         {"", "user,item\n", "Clicks\n\nuserId,movieId\n", "# 4 clicks\n", "# user,item\n"}) {
      const std::string text = replace_all(top + kPairs, ",", separator);
      EXPECT_EQ(rows(text), kPairRows) << text;
      EXPECT_FALSE(read(text).report.has_values) << text;
    }
  }
  EXPECT_EQ(rows(replace_all(kPairs, "\n", ",\n")), kPairRows);
  EXPECT_EQ(rows("item,user\nx,a\n"), (Rows{{"a", "x"}}));
  EXPECT_EQ(rows(",user,item\n0,a,x\n"), (Rows{{"a", "x"}}));
  EXPECT_EQ(rows("a,Heat\na,Toy Story 2\nb,Up\n").at(1), (Row{"a", "Toy Story 2"}));
  EXPECT_TRUE(read(kSmall).report.has_values);
}

TEST_F(PairTable, ColumnsLeaveTheRatingOut) {
  EXPECT_EQ(rows("x,a,5\n", choosing("2,1")), (Rows{{"a", "x"}}));
  EXPECT_FALSE(read("x,a,5\n", choosing("2,1,-")).report.has_values);
  const Rows timed{{"a", "x", 0, 86400}};
  EXPECT_EQ(rows("a,x,86400\n", choosing("1,2,-,3")), timed);
  EXPECT_EQ(rows("when,how,what,who\n1970-01-02,view,x,a\n", choosing("who,what,-,when")), timed);
  EXPECT_EQ(rows("timestamp,item,user\n86400,x,a\n"), timed);
  EXPECT_EQ(rows("user,item,event_time\na,x,1970-01-02\n"), timed);
  EXPECT_THAT(error("a,x,1\na,y,soon\n", choosing("1,2,-,3")), HasSubstr("--columns 1,2 leaves"));
  EXPECT_THAT(error("a,x,1970-01-02\n"), HasSubstr("--columns USER,ITEM,-,TIME"));
  EXPECT_THAT(error("user,item,aisle,shop\na,x,3,7\n"), HasSubstr("--columns USER,ITEM if"));
  for (const char* list : {"1", "-,2", "1,-,3"}) {
    EXPECT_THROW(read(kSmall, choosing(list)), UsageError) << list;
  }
}

TEST_F(PairTable, AnyRatingKeepsItATableOfRatings) {
  const std::string text = repeat(kPairs, 100) + "c,z,4\n";
  EXPECT_THAT(error(text), AllOf(HasSubstr("line 1:"), HasSubstr("--columns 1,2")));
  TextOptions skipping;
  skipping.skip_bad_lines = true;
  EXPECT_EQ(read(text, skipping).rows, (Rows{{"c", "z", 4}}));
  EXPECT_EQ(read("user,item,plays\na,x,7\n").rows, (Rows{{"a", "x", 7}}));
  EXPECT_EQ(rows("a,b x 4\nc,d y 5\n"), (Rows{{"a,b", "x", 4}, {"c,d", "y", 5}}));
}

TEST_F(PairTable, ABadLineIsNamed) {
  EXPECT_THAT(error(kPairs + "c\n"), HasSubstr("line 5: \"c\" has 1 field, not 2"));
  EXPECT_THAT(error(kPairs + "c,Up, too\n"), HasSubstr("line 5: \"c,Up, too\" has 3 fields"));
  EXPECT_THAT(error("user,item\na,x,4\n"), HasSubstr("line 2"));
  EXPECT_THAT(error("user,item\n"), HasSubstr("holds no user-item pairs"));
}

TEST_F(PairTable, AHeaderIsNotTakenForAPairInSilence) {
  for (const char* text : {"kunde,wein\n1,2\n", "user,wine\n1,2\n"}) {
    EXPECT_EQ(read(text).rows, (Rows{{"1", "2"}}));
    EXPECT_THAT(read(text).report.warnings, ElementsAre(HasSubstr("as the item")));
  }
  EXPECT_EQ(read("user,wine\na,x\n").rows, (Rows{{"a", "x"}}));
  EXPECT_THAT(read("who,what\na,1\nb,2\n").report.warnings, ElementsAre(HasSubstr("or a header")));
  EXPECT_THAT(read("user,item\n-,-\n1,2\n3,4\n").report.warnings,
              ElementsAre(HasSubstr("\"-,-\"")));
  const std::string part = "user,item\n" + repeat(kPairs, 100);
  EXPECT_THAT(error(part + part), AllOf(HasSubstr("line 402"), HasSubstr("repeats the header")));
  EXPECT_THAT(error("Exported,today\n" + part), HasSubstr("looks like a header"));
}

TEST_F(PairTable, AMatrixMarketPatternHasNoValues) {
  const std::string pattern = "%%MatrixMarket matrix coordinate pattern general\n2 3 2\n2 3\n1 1\n";
  EXPECT_EQ(rows(pattern), (Rows{{"2", "3"}, {"1", "1"}}));
  EXPECT_FALSE(read(pattern).report.has_values);
  EXPECT_EQ(rows(pattern, choosing("2,1")).at(0), (Row{"3", "2"}));
  EXPECT_THAT(error(pattern, choosing("2,1,3")), HasSubstr("--columns 2,1"));
  EXPECT_THAT(error(pattern + "1 2\n"), HasSubstr("promises 2 entries"));
  EXPECT_EQ(rows("%%MatrixMarket matrix coordinate real general\n2 3 1\n2 3 4\n", choosing("1,2")),
            (Rows{{"2", "3"}}));
}

TEST_F(ListLines, GiveAPairForEachItem) {
  const std::string text = "0 4 9 2\n1 7\n3\n2 5 5\n";
  const Rows expected{{"0", "4"}, {"0", "9"}, {"0", "2"}, {"1", "7"}, {"2", "5"}, {"2", "5"}};
  for (const std::string& form :
       {text, replace_all(text, " ", "\t"), replace_all(text, "\n", " \r\n"),
        "# three users\n\n" + text, "user_id items\n" + text}) {
    EXPECT_EQ(rows(form, as_lists()), expected) << form;
  }
  EXPECT_FALSE(read(text, as_lists()).report.has_values);
  EXPECT_EQ(rows("0,4,9,2\n1,7,,\n3,,,\n2,5,5,\n", as_lists(",")), expected);
  EXPECT_EQ(rows("#a \"Up, too\"\n", as_lists()), (Rows{{"#a", "Up, too"}}));
  EXPECT_EQ(read_pairs_at(write("pairs", text), as_lists()).rows, expected);
}

TEST_F(ListLines, OtherSeparatorsAndTitlesDoNotPassInSilence) {
  for (const char* text : {"0\t4,9\n", "0,4,9\n", "0: 4 9\n", "0 4|9\n"}) {
    EXPECT_THAT(error(text, as_lists()), AllOf(HasSubstr("line 1"), HasSubstr("--delimiter")));
  }
  EXPECT_EQ(rows("0 4,9\n", as_lists("space")), (Rows{{"0", "4,9"}}));
  EXPECT_THAT(error("0 4 9\n", as_lists(",")), HasSubstr("no line has an item"));
  EXPECT_THAT(read("My lists\n0 4\n1 7\n", as_lists()).report.warnings,
              ElementsAre(HasSubstr("a title")));
  EXPECT_THAT(error("", as_lists()), HasSubstr("holds no user-item pairs"));
  TextOptions both = as_lists();
  both.columns = "1,2";
  EXPECT_THROW(read("0 4\n", both), UsageError);
}

TEST_F(ListLines, ABadLineIsRefusedOrSkippedWhole) {
  const std::string text = "0 4\n1 7 " + std::string(kMaxIdBytes + 1, 'i') + "\n2 5\n";
  EXPECT_THAT(error(text, as_lists()), AllOf(HasSubstr("line 2"), HasSubstr("1024 bytes")));
  TextOptions skipping = as_lists();
  skipping.skip_bad_lines = true;
  EXPECT_EQ(read(text, skipping).rows, (Rows{{"0", "4"}, {"2", "5"}}));
  EXPECT_THAT(error("0 4\n1" + repeat(" 7", kMaxLineBytes / 2) + "\n", as_lists()),
              AllOf(HasSubstr("line 2"), HasSubstr("1048576")));
}

}  // namespace
}  // namespace tilemf::test
