#pragma once

#include <termios.h>

#include <string_view>

#include "base/time.hpp"
#include "cli/top/frame.hpp"

namespace quoin::cli::inline top {

// The terminal's other screen, with keys read one by one. All is put back when it is dropped.
class FullScreen {
 public:
  FullScreen();
  FullScreen(const FullScreen&) = delete;
  FullScreen& operator=(const FullScreen&) = delete;
  ~FullScreen();

  static ScreenSize size();
  static void show(std::string_view text);
  // Waits that long at most. True after q, Ctrl-C or a signal to end.
  static bool is_told_to_quit(Duration patience);

 private:
  termios original_{};
};

}  // namespace quoin::cli::inline top
