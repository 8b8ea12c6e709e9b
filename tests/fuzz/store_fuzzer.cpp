// A store is either refused or sound.

#include "core/error.h"
#include "io/store/store.h"
#include "tests/fuzz/harness.h"
#include "tests/support/soundness.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace tilemf;
  try {
    test::report_if_broken(test::broken_rule(open_store(test::file_holding({data, size}))));
  } catch (const Error& error) {
    test::report_refusal(error.what());
  }
  return 0;
}
