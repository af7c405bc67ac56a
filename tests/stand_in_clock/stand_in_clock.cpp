// Preloaded, it adds the two numbers in the file $STAND_IN_CLOCK to the wall clock's seconds and the
// uptime's.

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <ctime>

// It makes system calls itself, since a sanitizer asks for the time before it is ready to intercept any.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  const auto result = static_cast<int>(syscall(SYS_clock_gettime, clock, time));
  const char* name =
      clock == CLOCK_REALTIME || clock == CLOCK_BOOTTIME ? std::getenv("STAND_IN_CLOCK") : nullptr;
  if (result != 0 || name == nullptr) return result;

  std::array<char, 64> text{};
  const long file = syscall(SYS_openat, AT_FDCWD, name, O_RDONLY | O_CLOEXEC);
  syscall(SYS_read, file, text.data(), text.size() - 1);
  syscall(SYS_close, file);
  char* rest = nullptr;
  const long wall = std::strtol(text.data(), &rest, 10);
  time->tv_sec += clock == CLOCK_REALTIME ? wall : std::strtol(rest, nullptr, 10);
  return 0;
}
