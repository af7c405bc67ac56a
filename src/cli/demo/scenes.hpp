#pragma once

#include <span>
#include <string_view>

#include "cli/demo/session.hpp"

namespace quoin::cli::inline demo {

constexpr std::string_view kDemoCluster = "2x8xH100";

// A scene starts and ends with an empty cluster, and throws if what happens belies its title.
struct Scene {
  std::string_view title;
  void (*play)(Demo& demo);
};

std::span<const Scene> demo_scenes();

}  // namespace quoin::cli::inline demo
