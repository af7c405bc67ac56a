#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace quoin::cli {

std::string label_of_pod(int pod);

// Merges the logs of a gang's pods, with a label on each line. A line is held back until it is whole, unless
// it is very long, or is a progress bar that redraws itself after a carriage return.
class GangLog {
 public:
  // Each returns what to print now.
  std::string add(int pod, std::string_view text);
  std::string finish(int pod);  // Its log has ended.

 private:
  struct Line {
    std::string held;
    bool begun = false;  // Some of it is printed, so the rest is not held back.
  };

  void print(std::string& out, int pod, Line& line, std::string_view piece);

  std::map<int, Line> lines_;
  std::optional<int> cursor_on_;  // The pod whose line is printed last, and has not ended.
  bool after_return_ = false;
};

}  // namespace quoin::cli
