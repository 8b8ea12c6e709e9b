#include "apps/library/program/synth.h"

#include "apps/library/call.h"
#include "io/store/write_ratings.h"

namespace tilemf {

void write_generated(const SynthShape& shape, uint64_t seed, const std::string& path, bool as_csv,
                     const Context& context) {
  const Call call(context);
  call.run([&] {
    if (as_csv) return write_csv(generated_events(shape, seed), path);
    save_store(synthesize_store(shape, seed, call.workspace()), path);
  });
}

}  // namespace tilemf
