#include "apps/cli/output/progress.h"

#include <cmath>
#include <string>

#include <fmt/format.h>

#include "apps/cli/output/console.h"

namespace tilemf {

ProgressBar::~ProgressBar() { show_status(""); }

void ProgressBar::update(double share) const {
  constexpr int kWidth = 30;
  std::string text = fmt::format(
      "[{:.<{}}] {:3.0f}%", std::string(std::lround(share * kWidth), '#'), kWidth, 100 * share);
  if (share > 0) {
    const long left = std::lround(std::ceil(watch_.seconds() * (1 - share) / share));
    text += fmt::format("  {}:{:02} left", left / 60, left % 60);
  }
  show_status(std::move(text));
}

}  // namespace tilemf
