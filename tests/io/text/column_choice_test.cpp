#include <string>
#include <utility>
#include <vector>

#include <gmock/gmock.h>

#include "io/features/feature_table.h"
#include "io/text/id_files.h"
#include "tests/io/text/reading.h"

namespace tilemf::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class ChosenColumn : public ReadingTest {
 protected:
  std::vector<std::string> ids(const std::string& text, Role role = kItem) const {
    IdList known;
    for (const char* id : {"1", "2", "3", "4"}) known.push_back(id);
    return read_id_file(write("ids", text), "", role, known);
  }
  // The last id, and the names of the features.
  std::string features(const std::string& text) const {
    const FeatureTable table = read_feature_table(write("f", text), FeatureSide::kItems, {});
    std::string found(table.ids[table.ids.size() - 1]);
    for (const FeatureTable::Column& column : table.columns) found += " " + column.name;
    return found;
  }
  static TextOptions weighing(Weights weights) {
    TextOptions options;
    options.weights = std::move(weights);
    options.chunk_bytes = 256;
    return options;
  }
};

TEST_F(ChosenColumn, IdsAreInTheColumnNamedForTheirRole) {
  for (const std::string header : {"id,product_id", "id,sku", "Stock,SKU", "Qty,StockCode",
                                   "Stock,Article No", "Qty,Product", "Q1 Sales,SKU", "rank,id"}) {
    EXPECT_THAT(ids(header + "\n1,3\n2,4\n"), ElementsAre("3", "4")) << header;
  }
  for (const std::string header : {"id,user_id", "id,customer_id", "Orders,Customer"})
    EXPECT_THAT(ids(header + "\n1,3\n2,4\n", kUser), ElementsAre("3", "4")) << header;
  for (const std::string header : {"id,product_id", "Stock,SKU"})
    EXPECT_THAT(ids(header + "\n1,8\n2,9\n"), ElementsAre("8", "9")) << header;
  for (const std::string header : {"id,title", "id,artist", "id,sku"})
    EXPECT_THAT(ids(header + "\n1,x\n2,y\n"), ElementsAre("1", "2")) << header;
  EXPECT_THAT(ids("ann,customer\n1,staff\n", kUser), ElementsAre("ann", "1"));
}

TEST_F(ChosenColumn, SomeNamedEventTypeMustOccur) {
  const std::string log = "user,item,event\n" + repeat("a,x,View\n", 300'000) + "b,y,Cart\n";
  EXPECT_THAT(error(log, weighing({{"buy", 5}, {"*", 1}})),
              AllOf(HasSubstr("no event type"), HasSubstr(R"("Cart", "View")")));
  EXPECT_THAT(error(log, weighing({{"View", 1}, {"cart", 3}, {"*", 1}})),
              HasSubstr(R"("Cart" differs from "cart" only by case)"));
  EXPECT_EQ(rows(log, weighing({{"Cart", 3}, {"buy", 5}, {"*", 1}})).back().value, 3);
  EXPECT_EQ(rows(log, weighing({{"*", 2}})).back().value, 2);
}

TEST_F(ChosenColumn, EventTypesBesideValuesGetAWarning) {
  for (const std::string names :
       {"Event Type,Value", "action,Quantity", "Type,Value", "event,rating"}) {
    const std::string log = "user,item," + names + "\na,x,view,0\nb,y,purchase,2\n";
    EXPECT_THAT(
        read(log).report.warnings,
        ElementsAre(AllOf(HasSubstr(names.substr(0, names.find(','))), HasSubstr("weights"))));
    EXPECT_EQ(rows(log, weighing({{"view", 1}, {"purchase", 5}})),
              (Rows{{"a", "x", 1}, {"b", "y", 5}}));
    EXPECT_THAT(read(log, {.columns = "1,2,4"}).report.warnings, IsEmpty());
  }
  EXPECT_THAT(read("user,item,event,rating\na,x,rate,4\n").report.warnings, IsEmpty());
}

TEST_F(ChosenColumn, RowLabelsAreNeitherIdsNorFeatures) {
  for (const std::string name : {"Article No", "Product ID", "id", "Code", "Product"})
    EXPECT_EQ(features("," + name + ",tag\n0,7,x\n1,8,x\n"), "8 tag") << name;
  EXPECT_EQ(features(",tag,SKU\n5,x,7\n2,x,8\n"), "8 tag");
  EXPECT_EQ(features(",tag,Code\n0,x,7\n1,x,8\n"), "8 tag");
  EXPECT_EQ(features(",Unnamed: 0,item,tag\n0,0,7,x\n1,1,7,y\n"), "7 tag");
}

TEST_F(ChosenColumn, RowLabelsAreTheIdsIfNothingElseCanBe) {
  EXPECT_EQ(features(",tag,size\n0,x,7\n1,x,8\n"), "1 tag size");
  EXPECT_EQ(features(",cost,tag\n0,0.5,x\n1,2,x\n"), "1 cost tag");
  EXPECT_EQ(features(",0,1\n0,3,4\n1,5,6\n"), "1 0 1");
  EXPECT_EQ(features(",name,tag\n7,a,x\n9,b,x\n"), "9 name tag");
}

}  // namespace
}  // namespace tilemf::test
