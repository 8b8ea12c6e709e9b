// The text reader alone, on one thread: generated ratings in several forms, against a plain loop of
// getline and from_chars over the clean file.

#include <charconv>
#include <fstream>
#include <string>

#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/random.h"
#include "io/text/read_text.h"
#include "parallel/runtime/threads.h"

namespace tilemf {
namespace {

constexpr int kLines = 1'000'000;
constexpr const char* kCleanLine = "{},{},{:.1f},{}\n";

// Calls parse(path) on a file in memory whose lines have the given form.
template <class Parse>
void time_parser(benchmark::State& state, const char* line, Parse parse) {
  const int descriptor = memfd_create("ratings", 0);
  const std::string path = fmt::format("/proc/self/fd/{}", descriptor);
  std::ofstream file(path);
  Random random(1);
  const auto below = [&](double bound) { return static_cast<int>(random.uniform() * bound); };
  for (int n = 0; n < kLines; ++n) {
    file << fmt::format(fmt::runtime(line), 1 + n / 150, 1 + below(below(200'000)),
                        0.5 + below(10) / 2.0, 800'000'000 + below(8e8));
  }
  file.flush();
  while (state.KeepRunning()) parse(path);
  state.SetBytesProcessed(state.iterations() * file.tellp());
  state.SetItemsProcessed(state.iterations() * kLines);
  close(descriptor);
}

void reader(benchmark::State& state, const char* line) {
  with_thread_limit(1, [&] {
    time_parser(state, line, [](const std::string& path) {
      read_text_ratings(path, {}, [](const RowBatch&) {});
    });
  });
}

void getline_loop(benchmark::State& state) {
  time_parser(state, kCleanLine, [](const std::string& path) {
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
      const std::string_view text = line;
      const size_t first = text.find(',');
      const size_t second = text.find(',', first + 1);
      TextRow row{text.substr(0, first), text.substr(first + 1, second - first - 1)};
      const char* const end = text.data() + text.size();
      const char* const third = std::from_chars(&text[second + 1], end, row.value).ptr;
      std::from_chars(third + 1, end, row.time);
      benchmark::DoNotOptimize(row);
    }
  });
}

BENCHMARK(getline_loop);
BENCHMARK_CAPTURE(reader, clean, kCleanLine);
BENCHMARK_CAPTURE(reader, colons, "{}::{}::{:g}::{}\n");
BENCHMARK_CAPTURE(reader, crlf, "{},{},{:.1f},{}\r\n");
BENCHMARK_CAPTURE(reader, quoted, "\"{}\",\"{}\",\"{:.1f}\",\"{}\"\n");

}  // namespace
}  // namespace tilemf
