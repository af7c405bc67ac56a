#include "workload/slurm/sacct_lines.hpp"

#include <algorithm>

namespace quoin::inline workload::inline slurm {

bool SacctLines::has_more() {
  if (pending_.empty() && source_ != nullptr) {
    const Result<std::string_view> piece = source_->next();
    if (!piece) fail_at(std::max<std::int64_t>(number_, 1), piece.error());
    pending_ = *piece;
    if (pending_.empty()) source_ = nullptr;
  }
  return !pending_.empty();
}

void SacctLines::take(std::size_t bytes) {
  pending_.remove_prefix(bytes);
  offset_ += bytes;
}

bool SacctLines::next() {
  if (!has_more()) return false;
  ++number_;
  text_.clear();
  while (has_more()) {
    // Two searches for one letter are much faster than one for either, if neither runs far.
    const std::string_view near = pending_.substr(0, 1024);
    const std::string_view line = near.substr(0, near.find('\n'));
    const std::size_t length = std::min(line.find('\r'), line.size());
    text_ += line.substr(0, length);
    take(length);
    if (text_.size() > kLongest) fail("the line is longer than 1 MiB");
    if (length == near.size()) continue;
    const bool is_return = pending_.front() == '\r';
    take(1);
    if (is_return && has_more() && pending_.front() == '\n') take(1);
    break;
  }
  return true;
}

}  // namespace quoin::inline workload::inline slurm
