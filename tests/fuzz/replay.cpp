// In place of libFuzzer: gives each file of a folder to the fuzz target once.

#include <cstdint>
#include <cstdio>
#include <filesystem>

#include "tests/fuzz/harness.h"
#include "tests/support/files.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

int main(int argc, char** argv) {
  std::error_code error;
  if (argc != 2 || std::filesystem::is_empty(argv[1], error) || error) {
    std::fputs("give one folder, which holds inputs\n", stderr);
    return 2;
  }
  tilemf::test::expect_valid_inputs();
  try {
    for (const auto& file : std::filesystem::directory_iterator(argv[1])) {
      std::fprintf(stderr, "%s\n", file.path().c_str());
      const std::string bytes = tilemf::test::read_file(file.path());
      LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
    }
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
  }
}
