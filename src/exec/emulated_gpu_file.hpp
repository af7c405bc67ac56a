#pragma once

#include "exec/account.hpp"
#include "exec/posix.hpp"

namespace quoin {

// The file in which a pod says what its emulated GPUs do. The agent finds it at `home`, in the pod's folder.
//
// Other users cannot reach that folder, so theirs lies under /tmp while this object lives, and `home` links
// to it. They own the file but not the folder around it, so they cannot put a link of their own in its place.
class EmulatedGpuFile {
 public:
  EmulatedGpuFile(const Path& home, const UnixAccount& writer);
  EmulatedGpuFile(const EmulatedGpuFile&) = delete;
  EmulatedGpuFile& operator=(const EmulatedGpuFile&) = delete;
  ~EmulatedGpuFile();

  [[nodiscard]] const Path& path() const { return path_; }

 private:
  Path home_;
  Path path_;
};

}  // namespace quoin
