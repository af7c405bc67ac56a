#include "exec/emulated_gpu_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <system_error>

#include "base/text.hpp"

namespace quoin::inline exec {
namespace {

constexpr off_t kEmulatedTailBytes = 256;  // A pod may append for ever.

template <typename Number>
std::optional<Number> number_up_to(Number most, std::string_view word) {
  Number number{};
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  const bool is_whole_word = error == std::errc() && end == word.data() + word.size();
  return is_whole_word && number >= 0 && number <= most ? std::optional(number) : std::nullopt;
}

}  // namespace

EmulatedGpuText read_emulated_gpu_file(const Path& home) {
  std::error_code not_a_link;
  const Path target = read_symlink(home, not_a_link);
  const FileDescriptor file(
      open((not_a_link ? home : target).c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  struct stat status{};
  if (!file.is_open() || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  std::string tail(kEmulatedTailBytes, '\0');
  const off_t start = std::max<off_t>(status.st_size - kEmulatedTailBytes, 0);
  tail.resize(std::max<ssize_t>(pread(file.get(), tail.data(), tail.size(), start), 0));

  constexpr std::string_view kXidWord = "xid ";
  constexpr int kHighestXid = 9999;
  EmulatedGpuText text{
      .version = fmt::format("{}.{}.{}", status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_size)};
  for (const std::string_view written : split_list(tail, "\n")) {
    const std::string_view line = trim(written);
    if (line.empty()) continue;
    text.xid = line.starts_with(kXidWord) ? number_up_to(kHighestXid, trim(line.substr(kXidWord.size())))
                                          : std::nullopt;
    if (text.xid) continue;
    text.states_load = true;
    text.load = number_up_to(1.0, line);
  }
  return text;
}

EmulatedGpuFile::EmulatedGpuFile(const Path& home, const UnixAccount& writer) : home_(home), path_(home) {
  if (writer.uid == geteuid()) return;
  std::string folder = "/tmp/quoin-pod-XXXXXX";  // Not $TMPDIR, which may be closed to others too.
  if (mkdtemp(folder.data()) == nullptr) throw_errno("cannot make a folder in /tmp");
  path_ = folder / home.filename();
  const FileDescriptor file = open_file(path_, O_WRONLY | O_CREAT | O_EXCL);
  if (fchown(file.get(), writer.uid, writer.gid) != 0 || chmod(folder.c_str(), 0711) != 0)
    throw_errno("cannot hand over " + path_.string());
  std::filesystem::create_symlink(path_, home_);
}

EmulatedGpuFile::~EmulatedGpuFile() {
  if (path_ == home_) return;
  unlink(home_.c_str());
  std::error_code ignored;
  if (file_size(path_, ignored) <= kEmulatedTailBytes && copy_file(path_, home_, ignored))
    last_write_time(home_, last_write_time(path_, ignored), ignored);
  unlink(path_.c_str());
  rmdir(path_.parent_path().c_str());
}

}  // namespace quoin::inline exec
