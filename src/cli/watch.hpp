#pragma once

#include <functional>
#include <string>

#include "cli/command.hpp"

namespace quoin::cli {

Argument watch_argument(bool& watch);

// Prints the text once, or if `watch` is set, whenever it changes until the program is interrupted.
int show_or_watch(bool watch, const std::function<std::string()>& text);

}  // namespace quoin::cli
