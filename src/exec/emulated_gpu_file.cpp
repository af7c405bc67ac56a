#include "exec/emulated_gpu_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

namespace quoin {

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
  unlink(path_.c_str());
  rmdir(path_.parent_path().c_str());
}

}  // namespace quoin
