// A model or a checkpoint is either refused or sound.

#include "core/error.h"
#include "io/model/checkpoint_file.h"
#include "io/model/model_file.h"
#include "tests/fuzz/harness.h"
#include "tests/support/soundness.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace tilemf;
  try {
    const std::string& path = test::file_holding({data, size});
    if (is_file_of(kCheckpointFile, path)) {
      const RunRecord run = CheckpointFile(path).run();
      const size_t done = run.history.size();
      if (done == 0 || done > run.settings.epochs || done != run.epoch_seconds.size()) {
        test::report_if_broken("a checkpoint lies within its run");
      }
      return 0;
    }
    const TrainedModel file = open_model(path);
    test::report_if_broken(test::broken_rule(file));
  } catch (const Error& error) {
    test::report_refusal(error.what());
  }
  return 0;
}
