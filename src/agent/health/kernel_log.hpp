#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "base/error.hpp"
#include "exec/posix.hpp"
#include "gpu/kernel_lines.hpp"

namespace quoin::agent::inline health {

// $QUOIN_KERNEL_LOG, or else /dev/kmsg.
std::string default_kernel_log();
// Fails, and says how to mend that, if the log cannot be read.
Result<FileDescriptor> open_kernel_log(const Path& log);

// Follows /dev/kmsg, or a text file that grows and may be rotated. A cursor on disk lets the next reader in
// the same boot carry on. The very first starts at the end, since what is there may have been mended.
class KernelLog {
 public:
  KernelLog(Path log, Path cursor_file, std::string boot);

  // Never blocks. The cursor moves past an error only after `found` has been called for it.
  Result<void> read(const std::function<void(const LoggedError&)>& found);

 private:
  Result<void> open();
  void follow_rotation();
  [[nodiscard]] bool is_news(std::string_view line);
  void save_cursor() const;

  Path log_;
  Path cursor_file_;
  std::string boot_;
  std::optional<FileDescriptor> file_;
  bool is_text_file_ = false;
  bool skips_backlog_ = false;
  std::uint64_t inode_ = 0;
  std::int64_t position_ = 0;  // A text file's offset, or else the next record's number.
  std::string unfinished_;
  KernelLineParser parser_;
};

}  // namespace quoin::agent::inline health
