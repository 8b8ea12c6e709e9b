// Stores and models: round trips, damage and forgery.

#include "io/file/container.h"

#include <cmath>
#include <cstring>
#include <map>

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>
#include <sys/mman.h>

#include "core/error.h"
#include "core/random.h"
#include "core/ratings/pairs.h"
#include "io/model/model_file.h"
#include "io/store/build_store.h"
#include "io/store/load_ratings.h"
#include "tests/support/files.h"
#include "tests/support/forge.h"
#include "tests/support/ratings.h"
#include "tests/support/soundness.h"

namespace tilemf::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

// Ratings of 1 to 5, in `levels` steps at most. Pairs may repeat.
std::vector<Event> random_ratings(uint64_t seed, size_t count, uint32_t side, uint32_t levels) {
  Random random(seed);
  const auto below = [&](double bound) { return static_cast<uint32_t>(random.uniform() * bound); };
  std::vector<Event> ratings(count);
  for (Event& rating : ratings) {
    rating = {below(side), below(side),
              1 + 4 * static_cast<float>(below(levels)) / static_cast<float>(levels)};
    rating.time = int64_t{below(1e9)} * (seed % 2 == 0 ? 1 : -1000);
  }
  return ratings;
}

TrainedModel random_model(const Store& ratings, uint32_t rank) {
  Settings settings;
  settings.rank = rank;
  settings.epochs = 2;
  Factorization model(settings, ratings);
  Random random(rank);
  const auto draw = [&] { return static_cast<float>(random.uniform() - 0.5); };
  for (Factors* side : {&model.users, &model.items}) {
    std::ranges::generate(side->biases, draw);
    for (uint32_t row = 0; row < side->rows(); ++row) std::generate_n(side->row(row), rank, draw);
  }
  const auto rmse = [](double value) { return std::vector{Score{{}, value}}; };
  return {model,
          {{rmse(0.9), rmse(1.1)}, {rmse(0.8), rmse(1.0)}},
          rated_items_of(ratings, ratings.owner)};
}

template <class T>
void overwrite(std::string& bytes, size_t offset, T value) {
  ASSERT_LE(offset + sizeof value, bytes.size());
  std::memcpy(bytes.data() + offset, &value, sizeof value);
}

class BinaryFile : public FolderTest {
 protected:
  // A store and a model of it, with `count` ratings.
  std::array<std::string, 2> samples(size_t count, uint32_t levels = 5) const {
    const auto side = static_cast<uint32_t>(3 * std::sqrt(count));
    const Store store = store_of(random_ratings(1, count, side, levels), true);
    save_store(store, path("store"));
    save_model(random_model(store, 3), path("model"));
    return {read_file(path("store")), read_file(path("model"))};
  }

  // Why the bytes are refused in the place of `original`. If they are not, they must be sound.
  std::string refusal(const std::string& original, const std::string& bytes) const {
    std::filesystem::remove(path("suspect"));
    const std::string suspect = write("suspect", bytes);
    try {
      if (original.starts_with(kStoreFile.magic)) {
        EXPECT_EQ(broken_rule(load_ratings(suspect, {}).store), "");
      } else {
        const TrainedModel file = open_model(suspect);
        EXPECT_EQ(broken_rule(file), "");
      }
    } catch (const Error& error) {
      return error.what();
    }
    return "";
  }
};

RC_GTEST_FIXTURE_PROP(BinaryFile, AStoreKeepsTheLatestRatingOfEachPair,
                      (uint64_t seed, bool timed)) {
  using Pairs = std::map<std::pair<std::string, std::string>, std::pair<int64_t, float>>;
  const auto ratings = random_ratings(seed, *rc::gen::element(1, 2, 9, 300, 3500),
                                      *rc::gen::element(1U, 4U, 70U, 3000U),
                                      *rc::gen::element(1U, 10U, 256U, 257U, 100'000U));
  Pairs expected;
  for (const Event& rating : ratings) {
    const std::pair latest(timed ? rating.time : 0, rating.value);
    auto& kept =
        expected.try_emplace({std::to_string(rating.user), std::to_string(rating.item)}, latest)
            .first->second;
    if (latest.first >= kept.first) kept = latest;
  }
  save_store(store_of(ratings, timed), path("store"));
  const Store store = open_store(path("store"));
  Pairs found;
  for_each_timed_rating(store, [&](const Event& rating) {
    found[{std::string((*store.users.ids)[rating.user]),
           std::string((*store.items.ids)[rating.item])}] = {rating.time, rating.value};
  });
  RC_ASSERT(found == expected);
  RC_ASSERT(store.size() == expected.size());
  RC_ASSERT(store.stats.duplicates == ratings.size() - expected.size());
  RC_ASSERT(broken_rule(store).empty());
}

RC_GTEST_FIXTURE_PROP(BinaryFile, AModelComesBackBitForBit, (uint64_t seed)) {
  const Store store = store_of(random_ratings(seed, *rc::gen::inRange(1, 400), 30, 5));
  const TrainedModel saved = random_model(store, *rc::gen::inRange(1U, 70U));
  const Factorization& model = saved.model;
  save_model(saved, path("model"));
  const TrainedModel file = open_model(path("model"));
  for (const auto side : {&Factorization::users, &Factorization::items}) {
    RC_ASSERT((file.model.*side).ids == (model.*side).ids);
    RC_ASSERT((file.model.*side).counts == (model.*side).counts);
    RC_ASSERT(bytes_of((file.model.*side).vectors) == bytes_of((model.*side).vectors));
    RC_ASSERT(bytes_of((file.model.*side).biases) == bytes_of((model.*side).biases));
  }
  RC_ASSERT(file.history == saved.history);
  RC_ASSERT(file.model.stats.mean == store.stats.mean);
  const EventReader read = file.events.open(Access::kRandom);
  for_each_rating(store, [&](const Event& rating) {
    RC_ASSERT(std::ranges::count(read(rating.user), rating.item, &Event::item) == 1);
  });
}

TEST_F(BinaryFile, SectionsOfAnySizeAreFramedAsDocumented) {
  ContainerWriter writer(kStoreFile, path("frame"));
  Forgery expected{{.version = kStoreFile.version}, {}};
  kStoreFile.magic.copy(expected.header.magic.data(), kStoreFile.magic.size());
  for (const uint64_t size :
       {0UL, 1UL, 64UL, kChecksumPiece - 1, kChecksumPiece, 2 * kChecksumPiece + 1}) {
    const auto& [name, bytes] =
        expected.sections.emplace_back(Section{std::to_string(size), std::string(size, 'x')});
    writer.begin(name);
    writer.append(bytes.substr(0, size / 3));
    writer.append(bytes.substr(size / 3));
  }
  writer.publish();
  std::string file = read_file(path("frame"));
  EXPECT_TRUE(file == expected.file());
  EXPECT_EQ(Container(kStoreFile, path("frame"), {}).text("2097153").size(), 2'097'153);
  file[file.size() - kChecksumPiece] ^= 1;
  EXPECT_THAT(refusal(file, file), HasSubstr("section 2097153 does not match its checksum"));
}

TEST_F(BinaryFile, ACutAtAnyByteOrAnAddedOneIsRefused) {
  for (const std::string& file : samples(12)) {
    for (size_t size = 0; size < file.size(); ++size) {
      EXPECT_THAT(refusal(file, file.substr(0, size)),
                  AllOf(HasSubstr("suspect"), HasSubstr(size < 8 ? "" : "cut short")))
          << size;
    }
    EXPECT_THAT(refusal(file, file + '\n'), HasSubstr("suspect is a damaged"));
    EXPECT_THAT(refusal(file, file + file), HasSubstr("suspect is a damaged"));
  }
}

TEST_F(BinaryFile, AFlippedBitInAnyByteIsRefused) {
  for (const std::string& file : samples(12)) {
    EXPECT_EQ(refusal(file, file), "");
    for (size_t at = 0; at < file.size(); ++at) {
      std::string flipped = file;
      flipped[at] = static_cast<char>(flipped[at] ^ 1 << at % 8);
      EXPECT_THAT(refusal(file, flipped), HasSubstr("suspect")) << at;
    }
  }
}

TEST_F(BinaryFile, ForeignAndNewerFilesAreRefusedByName) {
  const auto [store, model] = samples(12);
  EXPECT_THAT(refusal(store, model), HasSubstr("this is a tilemf model"));
  EXPECT_THAT(refusal(model, store), HasSubstr("not a tilemf model but a store"));
  EXPECT_THAT(refusal(model, "f 0\nm 3\nn 3\nk 8\n"), HasSubstr("not a tilemf model"));
  for (const std::string& file : {store, model}) {
    Forgery forgery = *Forgery::of(file);
    forgery.header.version =
        1 + (file.starts_with(kStoreFile.magic) ? kStoreFile : kModelFile).version;
    EXPECT_THAT(refusal(file, forgery.file()),
                HasSubstr(fmt::format("format version {}, newer", forgery.header.version)));
    forgery.header.version = 0;
    EXPECT_THAT(refusal(file, forgery.file()), HasSubstr("version is 0"));
  }
}

TEST_F(BinaryFile, UnknownSectionsArePassedOverButNoneMayRepeat) {
  for (const std::string& file : samples(12)) {
    Forgery forgery = *Forgery::of(file);
    forgery.sections.push_back({"later", "addition"});
    EXPECT_EQ(refusal(file, forgery.file()), "");
    forgery.sections.push_back(forgery.sections.front());
    EXPECT_THAT(refusal(file, forgery.file()), HasSubstr("two sections have one name"));
  }
}

TEST_F(BinaryFile, ImpossibleValuesAreRefusedDespiteValidChecksums) {
  const auto [store, model] = samples(12);
  const auto refuses = [&]<class T>(const std::string& file, const char* section, size_t index,
                                    T value, const std::string& blamed) {
    Forgery forgery = *Forgery::of(file);
    overwrite(forgery.section(section), index * sizeof value, value);
    EXPECT_THAT(refusal(file, forgery.file()), HasSubstr(blamed + " holds impossible")) << section;
  };
  refuses(store, "users", 3, uint16_t{999}, "users");
  refuses(store, "items", 0, uint16_t{999}, "items");
  refuses(store, "codes", 0, uint8_t{200}, "values");
  refuses(store, "values", 1, NAN, "values");
  refuses(store, "values", 0, -7.0F, "values");
  refuses(samples(900, 100'000)[0], "values", 5, 6.0F, "values");
  refuses(store, "blocks", 2, uint64_t{1} << 63, "blocks");
  refuses(store, "user.stripes", 1, 70'000U, "user.stripes");
  refuses(store, "user.counts", 0, 99U, "user.counts");
  refuses(store, "item.counts", 0, 99U, "item.counts");
  refuses(store, "stats", 0, uint64_t{1} << 39, "users");
  for (const std::string& file : {store, model}) {
    refuses(file, "stats", 2, double{NAN}, "stats");
    refuses(file, "user.id.bounds", 1, uint64_t{1} << 40, "user.id.bounds");
    refuses(file, "item.id.bounds", 1, uint64_t{0}, "item.id.bounds");
    refuses(file, "item.id.text", 0, '\xff', "item.id.bounds");
  }
  refuses(model, "user.vectors", 2, INFINITY, "user.vectors");
  refuses(model, "item.biases", 0, NAN, "item.biases");
  refuses(model, "user.counts", 0, UINT32_MAX, "user.counts");
  for (const std::string& file : {store, model}) {
    refuses(file, "events", 0, uint8_t{200}, "events");
    refuses(file, "events.starts", 1, uint64_t{1} << 33, "events.starts");
    refuses(file, "events.range", 0, std::bit_cast<uint32_t>(NAN), "events");
  }
  refuses(read_file(source_path("tests/fixtures/v1-mf.model")), "rated", 0, 999U, "rated");
  refuses(model, "settings", 0, '[', "settings");
}

TEST_F(BinaryFile, AnyForgeryIsRefusedOrSound) {
  Random random(7);
  const auto below = [&](size_t bound) {
    return static_cast<size_t>(random.uniform() * static_cast<double>(bound));
  };
  for (const std::string& file : samples(3500)) {
    const Forgery original = *Forgery::of(file);
    for (size_t turn = 0; turn < 30 * original.sections.size(); ++turn) {
      Forgery forgery = original;
      std::string& bytes = forgery.sections[turn / 30].bytes;
      if (turn % 30 == 0) {
        forgery.sections.erase(forgery.sections.begin() + static_cast<ptrdiff_t>(turn / 30));
      } else if (turn % 30 < 6) {
        bytes.resize(below(bytes.size() / 4 + 9) * 4);
      } else {
        bytes[below(bytes.size())] = static_cast<char>(below(256));
      }
      SCOPED_TRACE(turn);
      refusal(file, forgery.file());
    }
  }
}

TEST_F(BinaryFile, AMappedFileMayBeReplacedButNotChanged) {
  samples(900);
  const Store store = open_store(path("store"));
  std::filesystem::create_hard_link(path("store"), path("link"));
  samples(12);
  EXPECT_NO_THROW(check_mapped_files());
  EXPECT_GT(store.size(), 800);
  EXPECT_EQ(broken_rule(store), "");
  std::filesystem::resize_file(path("link"), 100);
  EXPECT_THAT([] { check_mapped_files(); },
              testing::ThrowsMessage<Error>(HasSubstr("store was cut")));
}

TEST(StoreSums, StayExactWhereAFloatWouldNot) {
  constexpr uint32_t kUsers = 5000;
  std::vector<Event> batch(4000);
  IdList ids;
  EventLog log;
  for (uint32_t user = 0; user < kUsers; ++user) {
    ids.push_back(std::to_string(user));
    uint32_t item = 0;
    for (Event& rating : batch) rating = {user, item++, 4};
    log.append(user, batch);
  }
  const RatingStats stats = build_store(std::move(log), {ids, ids, {}}).stats;
  EXPECT_EQ(stats.ratings, 20'000'000);
  EXPECT_EQ(stats.mean, 4);
  EXPECT_EQ(stats.deviation, 0);
}

TEST(BlockOffsets, Pass32Bits) {
  constexpr uint64_t kRatings = (uint64_t{1} << 32) + 5;
  constexpr size_t kBytes = kRatings * sizeof(uint16_t);
  // Addresses without memory, since no rating is read.
  void* const space = mmap(nullptr, kBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(space, MAP_FAILED);
  const std::array<uint32_t, 3> bounds{0, 1, 2};
  const std::array<BlockStart, 3> starts{
      {{0, 0}, {kRatings - 2, kRatings - 2}, {kRatings, kRatings}}};
  Ratings ratings;
  ratings.users.stripe_bounds = std::span(bounds).first(2);
  ratings.items.stripe_bounds = bounds;
  ratings.block_starts = starts;
  ratings.user_column = ratings.item_column = {static_cast<const uint16_t*>(space), kRatings};
  ratings.codes = {static_cast<const uint8_t*>(space), kRatings};
  const Block last = ratings.block(0, 1);
  EXPECT_EQ(ratings.block(0, 0).size() + last.size(), 4'294'967'301);
  EXPECT_EQ(last.users - ratings.user_column.data(), 4'294'967'299);
  EXPECT_EQ(last.items - ratings.item_column.data(), 4'294'967'299);
  EXPECT_EQ(last.codes - ratings.codes.data(), 4'294'967'299);
  munmap(space, kBytes);
}

}  // namespace
}  // namespace tilemf::test
