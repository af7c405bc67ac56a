#include "base/output_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

#include "base/error.hpp"

namespace quoin::inline base {
namespace {

namespace fs = std::filesystem;

// These stay open streams even when the shell has pointed them at a regular file.
bool names_a_descriptor(std::string_view path) {
  return path.starts_with("/dev/std") || path.starts_with("/dev/fd/") || path.starts_with("/proc/self/fd/");
}

std::string temporary_beside(const fs::path& target) {
  static std::atomic<int> made = 0;
  return target.parent_path() / fmt::format(".quoin-{}-{}.tmp", getpid(), ++made);
}

std::string path_of(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

std::string cannot_write(std::string_view path, int error) {
  return fmt::format("{}: cannot write: {}", path, std::strerror(error));
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  if (path_.empty()) throw InputError("the name of an output file is empty");
  std::error_code error;
  const fs::file_status status = fs::status(path_, error);
  const bool exists = fs::exists(status);
  if (names_a_descriptor(path_) || (exists && !fs::is_regular_file(status))) {
    stream_.open(path_, std::ios::binary | std::ios::app);
  } else if (!exists || access(path_.c_str(), W_OK) == 0) {
    target_ = exists ? fs::canonical(path_).string() : path_;
    temporary_ = temporary_beside(target_);
    const std::string draft = open_draft();
    if (exists && stream_.is_open()) fs::permissions(draft, status.permissions(), error);
  }
  if (!stream_.is_open()) throw InputError(cannot_write(path_, errno));
}

OutputFile::~OutputFile() {
  if (nameless_ >= 0) close(nameless_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

// A file without a name leaves nothing behind if the process is killed, but some file systems have none.
std::string OutputFile::open_draft() {
  const fs::path folder = fs::path(target_).parent_path() / ".";
  nameless_ = open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  if (nameless_ >= 0) {
    stream_.open(path_of(nameless_), std::ios::binary);
    if (stream_.is_open()) return path_of(nameless_);
    close(std::exchange(nameless_, -1));
  }
  stream_.open(temporary_, std::ios::binary);
  return temporary_;
}

// A link cannot replace a file, so a nameless draft takes the temporary name first.
bool OutputFile::move_draft_into_place() const {
  if (nameless_ >= 0 &&
      linkat(AT_FDCWD, path_of(nameless_).c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
    return false;
  }
  return std::rename(temporary_.c_str(), target_.c_str()) == 0;
}

void OutputFile::commit() {
  stream_.close();
  if (stream_.fail() || (!temporary_.empty() && !move_draft_into_place())) {
    throw std::runtime_error(cannot_write(path_, errno));
  }
  temporary_.clear();
}

}  // namespace quoin::inline base
