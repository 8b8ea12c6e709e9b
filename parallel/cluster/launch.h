#pragma once

#include <cstdint>

namespace tilemf {

// A process's place among those that one mpirun started. Process 0 logs and saves.
struct Launch {
  uint32_t process = 0;
  uint32_t size = 1;
  // Another launcher started it among others, with which it forms no job.
  bool has_unjoined_peers = false;
};

// From the launcher's environment variables, so it neither needs MPI nor starts it. With
// TILEMF_MPI=0 among them, every process is alone.
Launch find_launch();

}  // namespace tilemf
