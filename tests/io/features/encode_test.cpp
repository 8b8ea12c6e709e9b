#include <map>

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "core/error.h"
#include "io/features/feature_table.h"
#include "io/file/table.h"
#include "tests/io/text/reading.h"

namespace tilemf::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// By id, and then by "column=key".
using Described = std::map<std::string, std::map<std::string, float>>;

class FeatureFile : public FolderTest {
 protected:
  FeatureTable table(std::string_view text, const std::string& name = "f") const {
    return read_feature_table(write(name, text), FeatureSide::kItems, {});
  }

  Described learn(std::string_view text, const std::string& name = "f") {
    summary_.clear();
    encoding_ =
        std::make_shared<const FeatureEncoding>(choose_encoding(table(text, name), summary_));
    return apply(text, name);
  }

  Described apply(std::string_view text, const std::string& name = "f") const {
    const FeatureRows rows = encode_features(table(text, name), encoding_);
    Described described;
    for (uint32_t row = 0; row < rows.ids.size(); ++row) {
      auto& own = described[std::string(rows.ids[row])];
      for (const auto& [feature, value] : rows.entries[row]) {
        const auto column = static_cast<uint32_t>(
            std::ranges::upper_bound(encoding_->ends, feature) - encoding_->ends.begin());
        own[fmt::format("{}={}", encoding_->columns[column], encoding_->keys[feature])] = value;
      }
    }
    return described;
  }

  template <class Read>
  static std::string error_from(const Read& read) {
    try {
      read();
    } catch (const Error& error) {
      return error.what();
    }
    return "no error";
  }

  std::vector<std::string> summary_;
  std::shared_ptr<const FeatureEncoding> encoding_;
};

TEST_F(FeatureFile, ColumnsAreNumbersOrCategoriesOrLeftOut) {
  const float half = std::sqrt(0.5F);
  EXPECT_EQ(learn("sku,Name,tags,price,blank\na,One,red|big,10,\nb,Two,big| "
                  "red|odd,,\nc,Three,,20,\nd,Four,red,NA,\n"),
            (Described{{"a", {{"tags=big", half}, {"tags=red", half}, {"price=10", 1}}},
                       {"b", {{"tags=big", half}, {"tags=red", half}}},
                       {"c", {{"price=20", 1}}},
                       {"d", {{"tags=red", 1}}}}));
  EXPECT_THAT(summary_,
              ElementsAre(HasSubstr("unique to each row"), HasSubstr("2 categories, besides 1"),
                          "price: numbers from 10 to 20", HasSubstr("empty")));
  EXPECT_EQ(apply("id,PRICE,extra,tags\ne,12.5,1,new\nf,99,2,big\n"),
            (Described{{"e", {{"price=10", 0.75F}, {"price=20", 0.25F}}},
                       {"f", {{"price=20", 1}, {"tags=big", 1}}}}));
  EXPECT_THAT(error_from([&] { apply("id,tags\ne,red\n"); }),
              HasSubstr("lacks the column \"price\""));
}

TEST_F(FeatureFile, CellsThatAreLostAreNamed) {
  std::string text = "id,price,tag\n";
  for (int id = 0; id < 20; ++id) text += fmt::format("{0},{0},t{1}\n", id, id % 2);
  text += "a,#N/A,t0\nb,#DIV/0!,rare\n";
  EXPECT_EQ(learn(text)["b"].size(), 0);
  EXPECT_EQ(summary_[0], "price: numbers from 0 to 19");
  EXPECT_THAT(
      encode_features(table(text), encoding_).warnings,
      ElementsAre(HasSubstr(R"(line 23: "#DIV/0!" in the column "price" is not a number)")));

  const IdList old = table(text).ids;
  const IdIndex trained(old);
  EXPECT_THAT(
      encode_features(table(text + "c,ten,T1\nd,,t1|new\n"), encoding_, &trained).warnings,
      ElementsAre(HasSubstr(R"(line 24: "ten")"), HasSubstr("counts as missing (1 cell in all)")));
}

TEST_F(FeatureFile, DatesAreNumbersOfDays) {
  EXPECT_EQ(learn("id,added\na,11/01/1970\nb,21/01/1970\n"),
            (Described{{"a", {{"added=10", 1}}}, {"b", {{"added=20", 1}}}}));
  EXPECT_EQ(apply("id,added\nc,12/01/1970\n"), apply("id,added\nc,12 Jan 1970\n"));
  EXPECT_EQ(apply("id,added\nc,1970-01-16\n"),
            (Described{{"c", {{"added=10", 0.5F}, {"added=20", 0.5F}}}}));
}

TEST_F(FeatureFile, DigitsMayBeCategories) {
  std::string lines;
  for (int id = 0; id < 200; ++id) lines += fmt::format("{},{}\n", id, 100 + id % 50);
  for (const std::string name : {"category_id", "categoryid", "zip", "store code"}) {
    EXPECT_EQ(learn(fmt::format("id,{}\n{}", name, lines))["7"],
              (Described::mapped_type{{name + "=107", 1}}));
    EXPECT_EQ(apply(fmt::format("id,{}\na,107.0\nb,99\n", name)),
              (Described{{"a", {{name + "=107", 1}}}, {"b", {}}}));
  }
  learn("id,shelf\n" + lines);
  EXPECT_THAT(summary_, ElementsAre("shelf: numbers from 100 to 149", "shelf: 50 categories"));
  learn("id,price\n" + lines);
  EXPECT_THAT(summary_, ElementsAre("price: numbers from 100 to 149"));
}

TEST_F(FeatureFile, TitlesAndCommentsAboveATableArePassed) {
  const std::string text = "item;tag;size\na;x;1\nb;x;2\n";
  for (const char* above : {"sep=;\n", "# Exported, today\n#\n", "Stock;;\nMay 1, 2024\n;;\n"}) {
    EXPECT_EQ(learn(above + text), learn(text)) << above;
  }
  EXPECT_EQ(learn("1,x\nitem,x\n").size(), 2);
}

TEST_F(FeatureFile, AnIdMayHaveALineForEachCategory) {
  EXPECT_EQ(learn("item,tag\na,x\nb,x\na,y\nb,y\na,x\n"), learn("item,tag\na,x|y\nb,y|x\n"));
  EXPECT_EQ(learn("item,tag\na,1\nb,1\na,2\nb,2\n")["a"].size(), 2);
  learn("item,size\na,1\nb,2\n");
  EXPECT_THAT(error_from([&] { apply("item,size\nc,1\nc,2\n"); }), HasSubstr("line 3"));
}

TEST_F(FeatureFile, AHeaderMayNameAnotherColumnAsTheIds) {
  EXPECT_EQ(learn("size,item_id,tag\n1,a,x\n2,b,x\n"), learn("sku,size,tag\na,1,x\nb,2,x\n"));
  EXPECT_EQ(learn("code,artist\na,x\nb,x\n").count("a"), 1);
  EXPECT_EQ(learn("doc,2020\n1,0\n2,1\n").size(), 2);
}

TEST_F(FeatureFile, AFirstRowIsNotLostToAHeader) {
  EXPECT_EQ(learn("1,red\n2,blue\n3,blue\n").size(), 3);
  EXPECT_EQ(learn("a,red\nb,red\n").size(), 2);
  EXPECT_EQ(learn(",0,1\na,0.5,1\nb,2,3\n").size(), 2);
}

TEST_F(FeatureFile, MovieLensGivesGenresAndYear) {
  EXPECT_EQ(
      learn("1::\"Caf\xE9\" (1995)::Drama\n2::Up, Too (2009)::Drama\n", "movies.dat"),
      learn("movieId,title,genres\r\n1,Cafe (1995),Drama\r\n2,\"Up, Too (2009) \",Drama\r\n"));
  EXPECT_EQ(encoding_->keys.text, "19952009Drama");
  EXPECT_THAT(error_from([&] { learn("1|24|M|writer|85711\n", "u.user"); }),
              HasSubstr("describe users"));
}

TEST_F(FeatureFile, BadTablesAreRefusedWithTheCause) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "empty"},
           {"id,tag\n", "no rows"},
           {"a\nb\n", "1 columns"},
           {"userId,age\n1,2\n", "describe users"},
           {"id,a,A\n1,2,3\n", "repeated"},
           {"id,tag\n1,x,y\n", "line 2"},
           {"id,tag\n,x\n", "id is empty"},
           {"id,tag\n1,\xE9\n", "encoding"},
           {"id,title\n1,x\n2,y\n", "unique to each row"},
           {"id,tag\n" + std::string(2000, 'x') + ",a\n", "1024 bytes"},
           {"id,tag\n1," + std::string(2 << 20, 'x'), "limit"}}) {
    EXPECT_THAT(error_from([&, bytes = text] { learn(bytes); }), HasSubstr(cause))
        << text.substr(0, 40);
  }
}

RC_GTEST_FIXTURE_PROP(FeatureFile, ATableReadsTheSameInAnyDialect, ()) {
  const auto word = rc::gen::element<std::string>("a", "b, c", "é", "x\"y", "1\n2", "; ;x");
  std::vector<std::array<std::string, 3>> rows{
      {"item", "tags", "size"}, {"first", "a", "1"}, {"second", "a", "2"}};
  for (int row = *rc::gen::inRange(0, 60); row > 0; --row) {
    rows.push_back({*word + std::to_string(row), *word + '|' + *word,
                    fmt::to_string(*rc::gen::inRange(-50, 50) / 8.0)});
  }
  const auto spelled = [&](const std::string& separator, const std::string& end) {
    std::string text;
    for (const auto& row : rows) {
      for (const std::string& field : row) {
        append_csv_field(text, field);
        text += &field == &row.back() ? end : separator;
      }
    }
    return text;
  };
  const Described plain = learn(spelled(",", "\n"));
  RC_ASSERT(plain.size() == rows.size() - 1);
  RC_ASSERT(plain == learn(*rc::gen::element<std::string>("", "\xEF\xBB\xBF", "\n") +
                           spelled(*rc::gen::element<std::string>(",", "\t", ";"),
                                   *rc::gen::element<std::string>("\r\n", "\r", "\n\n"))));
}

}  // namespace
}  // namespace tilemf::test
