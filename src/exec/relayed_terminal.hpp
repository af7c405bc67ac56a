#pragma once

#include <poll.h>
#include <termios.h>

#include <string>

#include "exec/posix.hpp"

namespace quoin::inline exec {

// A new terminal that mirrors this process's own. A program in another session can make it its controlling
// terminal, and so have job control. Ours is raw while this object lives.
class RelayedTerminal {
 public:
  RelayedTerminal();
  RelayedTerminal(const RelayedTerminal&) = delete;
  RelayedTerminal& operator=(const RelayedTerminal&) = delete;
  ~RelayedTerminal();

  [[nodiscard]] int program_side() const { return program_side_.get(); }

  // What to poll for, and what to call when it happens.
  [[nodiscard]] pollfd keyboard_watch() const;
  void read_keyboard();
  [[nodiscard]] pollfd program_watch() const;
  void serve_program();

  void copy_size() const;
  void show_the_rest() const;

 private:
  bool show_output() const;  // False if there was none.

  FileDescriptor our_side_;
  FileDescriptor program_side_;
  termios original_{};
  std::string typed_;  // Not yet taken by the program.
  bool keyboard_open_ = true;
};

}  // namespace quoin::inline exec
