#pragma once

#include <sched.h>
#include <sys/mount.h>

namespace quoin {

// From here on, what this process mounts is seen only by itself and its children. False without root.
inline bool keep_mounts_private() {
  return unshare(CLONE_NEWNS) == 0 && mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0;
}

}  // namespace quoin
