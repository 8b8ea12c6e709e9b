// One table in several files, and the Netflix Prize's layout.
#include <gmock/gmock.h>

#include "core/error.h"
#include "tests/io/text/reading.h"

namespace tilemf::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Parts : public ReadingTest {
 protected:
  using Files = std::vector<std::pair<std::string, std::string>>;

  Reading read_folder(const Files& files, const TextOptions& options = {}) {
    const std::string folder = "f" + std::to_string(++folders_) + '/';
    for (const auto& [name, text] : files) {
      std::filesystem::create_directories(std::filesystem::path(path(folder + name)).parent_path());
      write(folder + name, text);
    }
    return read_ratings_at(path(folder), options);
  }
  Reading read_two(const std::string& first, const std::string& second,
                   const TextOptions& options = {}) {
    return read_folder({{"part-0", first}, {"part-1", second}}, options);
  }

  const Rows two_rows_{{"a", "x", 5}, {"b", "y", 3}};
  int folders_ = 0;
};

TEST_F(Parts, AreFoundByTheNamesThatExportsGiveThem) {
  for (const auto& [first, second] :
       {std::pair("part-00000-3fa1-c000.csv", "part-00001-9b2e-c000.csv"),
        {"part-9", "part-10"},
        {"sales-000000000000.csv", "sales-000000000001.csv"},
        {"0000_part_00", "0001_part_00"},
        {"data_0_0_0.csv", "data_0_1_0.csv"},
        {"y=1/m=9/part-0.csv", "y=1/m=10/part-0.csv"},
        {"t/000000_0", "t/000001_0"}}) {
    const Reading reading = read_folder({{second, "b,y,3\n"},
                                         {first, "a,x,5"},
                                         {"_SUCCESS", ""},
                                         {"_committed_12", "{}"},
                                         {".part-0.crc", "crc"},
                                         {"spare.csv", ""},
                                         {"part-0.crc", "crc"},
                                         {"part-2.tmp", "c,z,1\n"},
                                         {"_temporary/part-7", "c,z,1\n"}});
    EXPECT_EQ(reading.rows, two_rows_) << first << reading.error;
    EXPECT_THAT(reading.report.layout, HasSubstr("2 parts"));
  }
}

TEST_F(Parts, UnrelatedTablesAreNotJoined) {
  for (const auto& [first, second] : {std::pair("train.csv", "test.csv"),
                                      {"u1.base", "u2.base"},
                                      {"part-0.csv", "partners.csv"},
                                      {"part-train.csv", "part-test.csv"},
                                      {"part-0.csv", "part-0.csv.gz"},
                                      {"day=1/ratings.csv", "day=2/part-0.csv"},
                                      {"train/part-0.csv", "test/part-0.csv"}}) {
    EXPECT_THAT(read_folder({{first, kSmall}, {second, kSmall}}).error,
                AllOf(HasSubstr(first), HasSubstr(second)));
  }
  EXPECT_EQ(read_folder({{"ratings.csv", kSmall}, {"part-0", "q,q,1"}, {"part-1", "r,r,1"}}).rows,
            kSmallRows);
  EXPECT_THROW(read_ratings_at(std::vector{write("a", kSmall), path("./a")}), UsageError);
}

TEST_F(Parts, AHeaderInTheFirstHoldsForAll) {
  const std::string header = "Item,rating,user\n";
  for (const std::string columns : {"", "user,item,rating"}) {
    EXPECT_EQ(read_two(header + "x,5,a\n", "y,3,b\n", {.columns = columns}).rows, two_rows_);
    EXPECT_EQ(read_two(header + "x,5,a\n", header + "y,3,b\n", {.columns = columns}).rows,
              two_rows_);
    EXPECT_EQ(read_two(header, "x,5,a\ny,3,b\n", {.columns = columns}).rows, two_rows_);
    EXPECT_EQ(read_two(header, header + "x,5,a\ny,3,b\n", {.columns = columns}).rows, two_rows_);
    EXPECT_EQ(read_two(header + "x,5,a\ny,3,b\n", header, {.columns = columns}).rows, two_rows_);
    EXPECT_EQ(read_two("\n", header + "x,5,a\ny,3,b\n", {.columns = columns}).rows, two_rows_);
  }
  EXPECT_EQ(read_two("a,x,5\n", "user,item,rating\nb,y,3\n").rows, two_rows_);
  EXPECT_EQ(read_two("wer,was\na,x\n", "wer,was\nb,y\n", {.columns = "wer,was"}).rows,
            (Rows{{"a", "x"}, {"b", "y"}}));
  EXPECT_THAT(read_two(header, header).error, HasSubstr("holds no ratings"));
}

TEST_F(Parts, ColumnsThatDisagreeAreRefusedByName) {
  for (const auto& [first, second] :
       {std::pair("user,item,rating\na,x,5\n", "item,user,rating\ny,b,3\n"),
        {"user,item,rating\na,x,5\n", "userId,movieId,tag\nb,y,3\n"},
        {"a,x,5\n", "item,user,rating\ny,b,3\n"},
        {"a,x,5\n", "b,y,3,1700000000\n"},
        {"a,x,5\n", "b,y\n"},
        {"a,x\n", "b,y,3\n"},
        {"user,item\na,x\n", "sku,shopper\ny,b\n"},
        {"a,x,5\n", "b\ty\t3\n"}}) {
    EXPECT_THAT(read_two(first, second, {.skip_bad_lines = true}).error,
                AllOf(HasSubstr("part-1: line 1"), HasSubstr("part-0")))
        << second;
  }
}

TEST_F(Parts, NoneIsLostOrMisreadInSilence) {
  EXPECT_THAT(read_two("wer,was\na,x\n", "was,wer\ny,b\n", {.columns = "wer,was"}).error,
              HasSubstr("part-1: line 1"));
  EXPECT_THAT(read_two("user,item\na,x\n", "town,street\n").report.warnings,
              testing::ElementsAre(HasSubstr("part-1: \"town,street\" is read as a pair")));
  read_folder({{"day=1/part-0", "a,x,5\n"}});
  const std::string folder = path("f" + std::to_string(folders_));
  write("elsewhere/part-0", "b,y,3\n");
  std::filesystem::create_directory_symlink(path("elsewhere"), folder + "/day=2");
  EXPECT_EQ(read_ratings_at(folder).rows, two_rows_);
  std::filesystem::create_symlink(path("gone"), folder + "/day=1/part-1");
  EXPECT_THAT(read_ratings_at(folder).error, HasSubstr("part-1"));
}

TEST_F(Parts, ABadLineIsNamedWithItsPart) {
  const std::string bad = "user,item,rating\nb,y,3\nb,z,two\n";
  EXPECT_THAT(read_two("user,item,rating\na,x,5\n", bad).error, HasSubstr("part-1: line 3"));
  const Reading skipped = read_two("user,item,rating\na,x,5\n", bad, {.skip_bad_lines = true});
  EXPECT_EQ(skipped.rows, two_rows_);
  EXPECT_THAT(skipped.report.warnings, testing::ElementsAre(HasSubstr("part-1, line 3")));
}

TEST_F(Parts, TheNetflixPrizesFoldersReadAsDownloaded) {
  const TextOptions netflix{.layout = TextLayout::kNetflix};
  const Rows expected{{"7", "1", 3, 86400}, {"8", "1", 5, 0}, {"7", "2", 4, 0}};
  const std::string first = "1:\n7,3,1970-01-02\n8,5,1970-01-01\n";
  const std::string second = "2:\r\n7,4,1970-01-01\r\n";
  for (const auto& [one, two] : {std::pair("combined_data_1.txt", "combined_data_2.txt"),
                                 {"training_set/mv_0000001.txt", "training_set/mv_0000002.txt"}}) {
    EXPECT_EQ(read_folder({{one, first},
                           {two, second},
                           {"probe.txt", "1:\n7\n"},
                           {"movie_titles.csv", "1,2003,Film\n"}},
                          netflix)
                  .rows,
              expected);
  }
  EXPECT_EQ(rows(first + second, netflix), expected);
  EXPECT_THAT(error(first), HasSubstr("--layout netflix"));
  EXPECT_EQ(read_pairs_at(write("probe", "1:\n7\n8\n2:\n7,2005-12-19\n"), netflix).rows,
            (Rows{{"7", "1"}, {"8", "1"}, {"7", "2"}}));
}

TEST_F(Parts, ASeparatorLineAboveTheNetflixLayoutIsNoRow) {
  const TextOptions netflix{.layout = TextLayout::kNetflix};
  EXPECT_EQ(read("sep=;\n1:\n8;2\n", netflix).rows, (Rows{{"8", "1", 2}}));
}

TEST_F(Parts, ADamagedNetflixHeadingIsNeverSkipped) {
  const TextOptions skipping{.layout = TextLayout::kNetflix, .skip_bad_lines = true};
  for (const std::string heading : {"2", "2,", "2:7,5", "7,52:", ":", "\xE9:"}) {
    EXPECT_THAT(error("1:\n7,3\n" + heading + "\n7,4\n", skipping), HasSubstr("line 3"));
  }
  EXPECT_THAT(error("7,3\n1:\n", skipping), HasSubstr("line 1"));
  EXPECT_EQ(read("1:\n7,three\n8,2\n", skipping).rows, (Rows{{"8", "1", 2}}));
}

}  // namespace
}  // namespace tilemf::test
