// A request to stop, or a closed pipe, removes the temporary files. Then the program dies of that
// signal, which a shell shows as exit code 128 + n.
#pragma once

namespace tilemf {

// Call it before any thread starts.
void handle_signals();

// While one lives, a request to stop or a closed pipe waits for the program to save its work. A
// second request does not wait.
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
