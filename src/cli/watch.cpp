#include "cli/watch.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <thread>

#include "cli/client_options.hpp"

namespace quoin::cli {
namespace {

constexpr Duration kBetweenLooks = 1s;

// A text that is taller than the screen would scroll its heading away.
std::string fit_to_screen(const std::string& text) {
  winsize screen{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &screen) != 0 || screen.ws_row < 4) return text;
  const auto lines = std::ranges::count(text, '\n');
  if (lines < screen.ws_row) return text;
  const int kept = screen.ws_row - 2;
  std::size_t end = 0;
  for (int line = 0; line < kept; ++line) end = text.find('\n', end) + 1;
  return fmt::format("{}... and {} more lines\n", text.substr(0, end), lines - kept);
}

}  // namespace

Argument watch_argument(bool& watch) {
  return {"--watch", "", "Show it again whenever it changes, until Ctrl-C", &watch};
}

int show_or_watch(bool watch, const std::function<std::string()>& text) {
  if (!watch) return print_output(text());
  constexpr std::string_view kClearScreen = "\x1b[H\x1b[2J";
  const bool terminal = isatty(STDOUT_FILENO) != 0;
  std::string shown;
  const auto look = [&] {
    const std::string fresh = terminal ? fit_to_screen(text()) : text();
    if (fresh != shown) fmt::print("{}{}", terminal ? kClearScreen : shown.empty() ? "" : "\n", fresh);
    shown = fresh;
    return std::fflush(stdout) != 0;
  };
  if (look()) return 0;  // With no server at the start, there is no restart to ride out.
  poll_server([&] {
    std::this_thread::sleep_for(kBetweenLooks);
    return look();
  });
  return 0;
}

}  // namespace quoin::cli
