#include "tests/fuzz/harness.h"

#include <cstdlib>

#include <fmt/format.h>
#include <sys/mman.h>
#include <tbb/global_control.h>
#include <unistd.h>

namespace tilemf::test {
namespace {

bool inputs_are_valid = false;

}  // namespace

const std::string& file_holding(std::span<const uint8_t> bytes, size_t slot) {
  // Coverage must follow from the input alone.
  static const tbb::global_control one_thread(tbb::global_control::max_allowed_parallelism, 1);
  static const int descriptors[] = {memfd_create("first", 0), memfd_create("second", 0)};
  static std::string paths[2];
  const int descriptor = descriptors[slot];
  if (ftruncate(descriptor, std::ssize(bytes)) != 0 ||
      pwrite(descriptor, bytes.data(), bytes.size(), 0) != std::ssize(bytes)) {
    report_if_broken("the input can be written");
  }
  return paths[slot] = fmt::format("/proc/self/fd/{}", descriptor);
}

void report_if_broken(std::string_view rule) {
  if (rule.empty()) return;
  fmt::print(stderr, "broken rule: {}\n", rule);
  std::abort();
}

void expect_valid_inputs() { inputs_are_valid = true; }

void report_refusal(std::string_view message) {
  if (inputs_are_valid) report_if_broken(fmt::format("a valid file opens ({})", message));
}

}  // namespace tilemf::test
