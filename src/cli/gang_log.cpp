#include "cli/gang_log.hpp"

#include <fmt/core.h>

#include <utility>

namespace quoin::cli {
namespace {

constexpr std::size_t kLongestHeldLine = std::size_t{16} << 10;

}  // namespace

std::string label_of_pod(int pod) { return fmt::format("[pod {}] ", pod); }

std::string GangLog::add(int pod, std::string_view text) {
  Line& line = lines_[pod];
  const std::string all = std::exchange(line.held, {}).append(text);
  std::string out;
  std::string_view rest = all;
  for (std::size_t end = 0; (end = rest.find_first_of("\r\n")) != std::string_view::npos;
       rest.remove_prefix(end + 1)) {
    print(out, pod, line, rest.substr(0, end + 1));
  }
  if (!line.begun && rest.size() <= kLongestHeldLine) {
    line.held = rest;
  } else if (!rest.empty()) {
    print(out, pod, line, rest);
  }
  return out;
}

std::string GangLog::finish(int pod) {
  const Line& line = lines_[pod];
  return line.begun || !line.held.empty() ? add(pod, "\n") : "";
}

// Only the piece's last byte may be a carriage return or a newline.
void GangLog::print(std::string& out, int pod, Line& line, std::string_view piece) {
  const bool only_moves_cursor = piece == "\r" || piece == "\n";
  const bool was_begun = std::exchange(line.begun, piece.back() != '\n');
  if (cursor_on_ != pod) {
    if (was_begun && only_moves_cursor) return;  // Another pod has ended that line already.
    if (cursor_on_) out += '\n';
    if (piece != "\r") out += label_of_pod(pod);
  } else if (after_return_ && !only_moves_cursor) {
    out += label_of_pod(pod);
  }
  out += piece;
  cursor_on_ = line.begun ? std::optional(pod) : std::nullopt;
  after_return_ = piece.back() == '\r';
}

}  // namespace quoin::cli
