#include "exec/pod_log.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/format.hpp"

namespace quoin::inline exec {
namespace {

constexpr std::size_t kTailKept = std::size_t{256} << 10;
constexpr std::size_t kLargestPipe = std::size_t{1} << 20;  // As large as a user may make one.
// Logs leave this much of the disk to the store and the pods' folders, or half of a small one.
constexpr Bytes kDiskReserve = mebibytes(256);

FileDescriptor pipe_from_own_output() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("cannot make a pipe");
  const FileDescriptor written_end(ends[1]);
  dup2(written_end.get(), STDOUT_FILENO);
  dup2(written_end.get(), STDERR_FILENO);
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  return FileDescriptor(ends[0]);
}

}  // namespace

PodLog::PodLog(const Path& file, Bytes limit)
    : file_(open_file(file, O_WRONLY | O_CREAT | O_APPEND)), pipe_(pipe_from_own_output()), limit_(limit) {}

void PodLog::hand_over_to(const UnixAccount& account) const {
  if (account.uid != geteuid() && fchown(pipe_.get(), account.uid, account.gid) != 0)
    throw_errno("cannot hand over the log");
}

void PodLog::collect() {
  std::array<char, 65536> block;
  for (std::size_t taken = 0; taken < kLargestPipe; taken += block.size()) {
    const ssize_t count = read(pipe_.get(), block.data(), block.size());
    if (count <= 0) return;
    keep({block.data(), static_cast<std::size_t>(count)});
  }
}

void PodLog::note(const std::string& line) {
  collect();
  keep("quoin: " + line + "\n");
}

void PodLog::finish() {
  collect();
  if (!held_.empty() && disk_has_room(2)) write_held();
  futimens(file_.get(), nullptr);  // A log's age counts from its pod's end.
}

void PodLog::keep(std::string_view text) {
  const bool was_holding = !held_.empty();
  held_ += text;

  is_full_ = is_full_ || written_ + Bytes(std::ssize(held_)) > limit_;
  if (!is_full_ && disk_has_room(1)) return write_held();

  if (!was_holding) {
    dprintf(file_.get(), "\nquoin: %s, so only the end of what follows is kept. --output has no such limit\n",
            is_full_ ? ("this log has reached " + describe_bytes(limit_)).c_str()
                     : "this node's disk is nearly full");
  }
  if (held_.size() < 2 * kTailKept) return;
  dropped_ += Bytes(std::ssize(held_) - static_cast<std::int64_t>(kTailKept));
  held_.erase(0, held_.size() - kTailKept);
}

bool PodLog::disk_has_room(int reserve_divisor) const {
  struct statvfs disk{};
  if (fstatvfs(file_.get(), &disk) != 0) return true;
  const auto bytes_in = [&](fsblkcnt_t blocks) {
    return Bytes(static_cast<std::int64_t>(blocks * disk.f_frsize));
  };
  return bytes_in(disk.f_bavail) >= std::min(kDiskReserve, bytes_in(disk.f_blocks) / 2) / reserve_divisor;
}

void PodLog::write_held() {
  if (dropped_ > Bytes())
    dprintf(file_.get(), "quoin: %s of output is missing here\n", describe_bytes(dropped_).c_str());
  const ssize_t count = std::max<ssize_t>(write(file_.get(), held_.data(), held_.size()), 0);
  written_ += Bytes(count);
  dropped_ = Bytes(std::ssize(held_) - count);
  held_.clear();
}

}  // namespace quoin::inline exec
