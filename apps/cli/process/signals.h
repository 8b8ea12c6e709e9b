// A signal ends the program at once, with code 128 + n and without temporary files.
#pragma once

namespace tilemf {

// Call it before any thread starts.
void handle_signals();

// While one lives, a request to stop waits for the program to save its work. A second request does
// not wait.
class DeferredStop {
 public:
  DeferredStop();
  // Ends the program if a stop was requested.
  ~DeferredStop();
  DeferredStop(const DeferredStop&) = delete;
  DeferredStop& operator=(const DeferredStop&) = delete;

  bool requested() const;
};

}  // namespace tilemf
