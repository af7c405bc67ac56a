#pragma once

#include <optional>
#include <string>

#include "exec/account.hpp"
#include "exec/posix.hpp"

namespace quoin::inline exec {

constexpr const char* kEmulatedGpuFileName = "emulated-gpu";

// What a pod has written there.
struct EmulatedGpuText {
  bool states_load = false;    // False while the file is empty, as it briefly is at each write.
  std::optional<double> load;  // Unset if it makes no sense.
  std::optional<int> xid;      // If that is its last line.
  std::string version;         // Differs after each write.
};

// It follows only the link that EmulatedGpuFile makes, and reads only a plain file.
EmulatedGpuText read_emulated_gpu_file(const Path& home);

// The file in which a pod says what its emulated GPUs do. The agent finds it at `home`, in the pod's folder.
//
// Other users cannot reach that folder, so theirs lies under /tmp while this object lives, and `home` links
// to it. They own the file but not the folder around it, so they cannot put a link of their own in its place.
// What it last held is then left at `home`.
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

}  // namespace quoin::inline exec
