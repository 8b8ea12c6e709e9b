#pragma once

#include <cstdint>

namespace tilemf {

// A process's place among those that one mpirun started. Process 0 logs and saves.
struct Launch {
  uint32_t process = 0;
  uint32_t size = 1;
};

// From the launcher's environment variables, so it neither needs MPI nor starts it.
Launch find_launch();

}  // namespace tilemf
