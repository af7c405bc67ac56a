#include "live/daemon.hpp"

#include <fcntl.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <sys/file.h>
#include <sys/resource.h>

#include <cerrno>

#include "base/format.hpp"

namespace quoin::inline live {

// The kernel drops the lock when its holder dies, so a crash leaves nothing to clean up.
FileDescriptor lock_state_folder(const Path& folder) {
  make_state_folder(folder);
  FileDescriptor lock = open_file(folder / "quoin.lock", O_RDWR | O_CREAT);
  if (flock(lock.get(), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno != EWOULDBLOCK) throw_errno("cannot lock " + folder.string());
  throw std::runtime_error(fmt::format(
      "another server or agent is using {}; stop it, or give this one its own --state", folder.string()));
}

// Each running pod costs a descriptor, and the usual limit is 1,024.
void raise_descriptor_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

DaemonLog make_daemon_log(bool quiet) {
  auto log = std::make_shared<spdlog::logger>("quoin", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  log->set_pattern("%Y-%m-%d %H:%M:%S.%e  %v");
  log->set_level(quiet ? spdlog::level::off : spdlog::level::info);
  return [log](const std::string& line) { log->info(printable(line)); };
}

}  // namespace quoin::inline live
