#include "tests/io/text/reading.h"

#include <map>
#include <mutex>

#include "core/error.h"

namespace tilemf::test {
namespace {

// Spells options as the command line does, which is how the tests state what they expect.
std::string with_flags(const Message& message) {
  return message.text([](const Mention& mention) {
    return "--" + replace_all(std::string(mention.name), "_", "-") +
           (mention.value.empty() ? "" : " ") + std::string(mention.value);
  });
}

Reading collect(decltype(read_text_ratings) reader, const Paths& path, const TextOptions& options,
                bool in_order) {
  Reading reading;
  std::map<uint64_t, Rows> batches;
  std::mutex mutex;
  try {
    reading.report = reader(path, options, [&](const RowBatch& batch) {
      const std::scoped_lock lock(mutex);
      EXPECT_TRUE(!in_order || batch.sequence == batches.size());
      Rows& rows = batches[batch.sequence];
      for (const TextRow& row : batch.rows) {
        rows.push_back({std::string(row.user), std::string(row.item), row.value, row.time});
      }
      reading.has_times = batch.has_times;
    });
  } catch (const UsageError&) {
    throw;
  } catch (const Error& error) {
    reading.error = with_flags(error.message());
    if (!in_order) batches.clear();
  }
  for (std::string& warning : reading.report.warnings) warning = with_flags(Message(warning));
  for (const auto& [sequence, rows] : batches) {
    reading.rows.insert(reading.rows.end(), rows.begin(), rows.end());
  }
  return reading;
}

}  // namespace

Reading read_ratings_at(const Paths& path, const TextOptions& options) {
  return collect(read_text_ratings, path, options, false);
}

Reading read_pairs_at(const Paths& path, const TextOptions& options) {
  return collect(read_text_pairs, path, options, true);
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string repeat(std::string_view text, size_t times) {
  std::string all(text);
  const size_t size = text.size() * times;
  while (all.size() < size) all += all;
  all.resize(size);
  return all;
}

Reading ReadingTest::read(std::string_view bytes, const TextOptions& options) const {
  return read_ratings_at(write("input", bytes), options);
}

Rows ReadingTest::rows(std::string_view bytes, const TextOptions& options) const {
  const Reading reading = read(bytes, options);
  EXPECT_EQ(reading.error, "");
  EXPECT_EQ(reading.report.warnings, std::vector<std::string>{});
  return reading.rows;
}

std::string ReadingTest::error(std::string_view bytes, const TextOptions& options) const {
  return read(bytes, options).error;
}

}  // namespace tilemf::test
