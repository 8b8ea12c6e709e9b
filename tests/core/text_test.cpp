#include <gtest/gtest.h>

#include "core/number.h"
#include "core/wording.h"

namespace tilemf {
namespace {

TEST(ParseNumber, TakesOnlyAWholeFiniteDecimal) {
  EXPECT_EQ(parse_number<float>("+3"), 3.0F);
  EXPECT_EQ(parse_number<int>("010"), 10);
  for (const char* bad : {"", "nan", "inf", "3,5", "1e99", "+-1", "0x10", "4 "}) {
    EXPECT_FALSE(parse_number<float>(bad)) << bad;
  }
  EXPECT_FALSE(parse_number<unsigned>("-1"));
}

TEST(Printable, SpellsControlCodesAndKeepsText) {
  EXPECT_EQ(printable("a\x1b[2J\n"), "a\\x1b[2J\\x0a");
  EXPECT_EQ(printable("\xc2\x9b"), "\\x9b");
  EXPECT_EQ(printable("Fantômas £5"), "Fantômas £5");
}

}  // namespace
}  // namespace tilemf
