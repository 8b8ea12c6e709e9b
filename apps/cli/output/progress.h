#pragma once

#include <string_view>

#include "apps/library/program/support.h"

namespace tilemf {

// A bar with the time remaining, on a terminal only. It goes when this does.
class ProgressBar {
 public:
  ProgressBar() { update(0); }
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  // `share` is the part of the work that is done, from 0 to 1.
  void update(double share) const;

 private:
  Stopwatch watch_;
};

}  // namespace tilemf
