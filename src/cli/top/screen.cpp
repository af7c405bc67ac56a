#include "cli/top/screen.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>

namespace quoin::cli::inline top {
namespace {

// Long lines are cut rather than wrapped, and the cursor is hidden.
constexpr const char* kEnterFullScreen = "\x1b[?1049h\x1b[?7l\x1b[?25l";
constexpr const char* kLeaveFullScreen = "\x1b[?25h\x1b[?7h\x1b[?1049l";

std::atomic<bool> interrupted = false;

void write_to_screen(const char* text) {
  std::fputs(text, stdout);
  std::fflush(stdout);
}

}  // namespace

FullScreen::FullScreen() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT})
    std::signal(signal, [](int) { interrupted = true; });
  tcgetattr(STDIN_FILENO, &original_);
  termios keys = original_;
  keys.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
  keys.c_cc[VMIN] = 1;
  keys.c_cc[VSUSP] = _POSIX_VDISABLE;  // The shell would be left with this screen.
  tcsetattr(STDIN_FILENO, TCSANOW, &keys);
  write_to_screen(kEnterFullScreen);
}

FullScreen::~FullScreen() {
  write_to_screen(kLeaveFullScreen);
  tcsetattr(STDIN_FILENO, TCSANOW, &original_);
}

ScreenSize FullScreen::size() {
  winsize screen{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &screen) != 0 || screen.ws_row < 2) return {.columns = 80, .rows = 23};
  return {.columns = screen.ws_col, .rows = screen.ws_row - 1U};  // The last is for the status.
}

void FullScreen::show(std::string_view text) {
  std::string drawn = "\x1b[H\x1b[K";  // Clearing line by line does not flicker.
  for (const char letter : text) drawn += letter == '\n' ? std::string("\n\x1b[K") : std::string(1, letter);
  write_to_screen((drawn + "\x1b[J").c_str());
}

bool FullScreen::is_told_to_quit(Duration patience) {
  pollfd keyboard{.fd = STDIN_FILENO, .events = POLLIN, .revents = 0};
  if (interrupted || poll(&keyboard, 1, static_cast<int>(patience.count())) <= 0) return interrupted;
  char key = 0;
  return read(STDIN_FILENO, &key, 1) != 1 || key == 'q' || key == 'Q';
}

}  // namespace quoin::cli::inline top
