#pragma once

#include <string>

#include "api/overview.hpp"

namespace quoin::cli::inline top {

struct ScreenSize {
  std::size_t columns = 120;
  std::size_t rows = 0;  // 0: there is no screen to fit.
};

// One picture of `quoin top`. On a screen, its parts share the rows, and long lines are cut.
std::string top_frame(const Overview& overview, ScreenSize screen);

}  // namespace quoin::cli::inline top
