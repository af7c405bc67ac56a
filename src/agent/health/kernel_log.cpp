#include "agent/health/kernel_log.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <cstdlib>
#include <sstream>
#include <system_error>

#include "base/text.hpp"

namespace quoin::agent::inline health {
namespace {

constexpr int kReadsAtOnce = 1000;  // So that a flood delays no heartbeat.

// A record of /dev/kmsg begins PRIORITY,NUMBER,
std::optional<std::int64_t> record_number(std::string_view line) {
  const std::size_t comma = line.find(',');
  std::int64_t number = 0;
  if (comma == std::string_view::npos || !is_digit(line.front())) return std::nullopt;
  if (std::from_chars(line.data() + comma + 1, line.data() + line.size(), number).ec != std::errc())
    return std::nullopt;
  return number;
}

}  // namespace

std::string default_kernel_log() {
  const char* variable = std::getenv("QUOIN_KERNEL_LOG");
  return variable != nullptr ? variable : "/dev/kmsg";
}

Result<FileDescriptor> open_kernel_log(const Path& log) {
  FileDescriptor file(::open(log.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (file.is_open()) return file;
  const std::string cause = std::generic_category().message(errno);
  return failure("cannot read {}: {}. Run as root or with CAP_SYSLOG, or name a copy with --kernel-log",
                 log.string(), cause);
}

KernelLog::KernelLog(Path log, Path cursor_file, std::string boot)
    : log_(std::move(log)), cursor_file_(std::move(cursor_file)), boot_(std::move(boot)) {}

Result<void> KernelLog::open() {
  Result<FileDescriptor> file = open_kernel_log(log_);
  if (!file) return tl::unexpected(file.error());
  struct stat facts{};
  fstat(file_.emplace(*std::move(file)).get(), &facts);
  is_text_file_ = S_ISREG(facts.st_mode);
  inode_ = is_text_file_ ? facts.st_ino : 0;

  std::string boot;
  std::uint64_t inode = 0;
  std::istringstream(read_file(cursor_file_).value_or("")) >> boot >> inode >> position_;
  const bool resumes = boot == boot_ && inode == inode_;
  if (is_text_file_) {
    // A text file may hold other boots' lines.
    position_ = lseek(file_->get(), resumes ? position_ : facts.st_size, SEEK_SET);
    save_cursor();
  } else if (!resumes) {
    position_ = 0;
    skips_backlog_ = boot.empty() || boot == boot_;
  }
  return {};
}

Result<void> KernelLog::read(const std::function<void(const LoggedError&)>& found) {
  if (Result<void> opened = file_ ? Result<void>() : open(); !opened) return opened;
  bool moves_cursor = false;
  std::array<char, 8192> chunk{};  // /dev/kmsg gives one whole record at a time.
  for (int reads = 0; reads < kReadsAtOnce; ++reads) {
    const ssize_t size = ::read(file_->get(), chunk.data(), chunk.size());
    if (size < 0 && errno == EPIPE) continue;  // Records were overwritten before they were read.
    if (size <= 0) {
      moves_cursor = std::exchange(skips_backlog_, false) || moves_cursor;
      if (is_text_file_) follow_rotation();
      break;
    }
    unfinished_.append(chunk.data(), size);
    std::string_view rest = unfinished_;
    for (std::size_t end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
      const std::string_view line = rest.substr(0, end);
      rest.remove_prefix(end + 1);
      if (const auto error = is_news(line) ? parser_.parse(line) : std::nullopt) {
        found(*error);
        moves_cursor = true;
      }
    }
    unfinished_.erase(0, unfinished_.size() - rest.size());
  }
  if (moves_cursor) save_cursor();
  return {};
}

bool KernelLog::is_news(std::string_view line) {
  if (is_text_file_) {
    position_ += std::ssize(line) + 1;
    return true;
  }
  const std::optional<std::int64_t> number = record_number(line);
  if (!number || *number < position_) return false;
  position_ = *number + 1;
  return !skips_backlog_;
}

void KernelLog::follow_rotation() {
  struct stat facts{};
  if (stat(log_.c_str(), &facts) != 0 || (facts.st_ino == inode_ && facts.st_size >= position_)) return;
  Result<FileDescriptor> file = open_kernel_log(log_);
  if (!file) return;
  file_.emplace(*std::move(file));
  inode_ = facts.st_ino;
  position_ = 0;
  unfinished_.clear();
  save_cursor();
}

void KernelLog::save_cursor() const {
  try {
    replace_file(cursor_file_, fmt::format("{} {} {}\n", boot_, inode_, position_));
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
    // On a full disk the next reader repeats some errors, which is better than missing any.
  }
}

}  // namespace quoin::agent::inline health
