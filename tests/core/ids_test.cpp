#include "core/ids.h"

#include <gtest/gtest.h>

namespace tilemf::test {
namespace {

// The index packs ids by their length, so at every length each byte must count.
TEST(IdLookup, TellsApartIdsThatDifferInOneByteOrInLength) {
  IdList ids;
  std::vector<std::string> absent;
  for (size_t size = 1; size <= 20; ++size) {
    const std::string plain(size, 'a');
    ids.push_back(plain);
    for (size_t at = 0; at < size; ++at) {
      ids.push_back(std::string(plain).replace(at, 1, "\xE9"));
      absent.push_back(std::string(plain).replace(at, 1, 1, '\0'));
    }
  }
  const IdIndex index(ids);
  const std::vector<uint32_t> rows = index.find_all(ids);
  for (uint32_t row = 0; row < ids.size(); ++row) {
    EXPECT_EQ(index.find(ids[row]), row);
    EXPECT_EQ(rows[row], row);
  }
  absent.emplace_back();
  const std::vector<std::string_view> views(absent.begin(), absent.end());
  EXPECT_EQ(index.find_each(views), std::vector(views.size(), kUnknownRow));
  EXPECT_EQ(IdIndex(IdList()).find("a"), kUnknownRow);
}

TEST(IdLookup, FindsEachOfManyIdsAsItFindsOne) {
  IdList ids;
  for (const char* id : {"7", "8.0", "x"}) ids.push_back(id);
  const std::string_view wanted[] = {"x", "7.0", "7", "8", "007"};
  EXPECT_EQ(IdIndex(ids).find_each(wanted), (std::vector<uint32_t>{2, 0, 0, 1, kUnknownRow}));
}

}  // namespace
}  // namespace tilemf::test
