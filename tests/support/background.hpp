#pragma once

#include <sys/types.h>

#include <csignal>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace quoin {

using Words = std::vector<std::string>;

// Polls until `holds` does, and throws if that takes absurdly long.
void await(std::string_view what, const std::function<bool()>& holds);

// A program that runs beside the test, with both its outputs in one file. It is killed when dropped.
class Background {
 public:
  Background(const Words& command, const std::string& output);
  Background(const Background&) = delete;
  Background& operator=(const Background&) = delete;
  ~Background() { end_with(SIGKILL); }

  [[nodiscard]] pid_t pid() const { return pid_; }
  void signal(int number) const { kill(pid_, number); }
  // Both return its exit status.
  int end_with(int signal);
  int wait();

 private:
  pid_t pid_ = 0;
  std::optional<int> status_;
};

}  // namespace quoin
