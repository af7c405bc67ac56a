#include "support/program.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <stdexcept>

#include "support/files.hpp"

namespace quoin {

// No daemon that a test starts reads the kernel log of the machine that runs the tests.
[[maybe_unused]] static const int kKernelLogIsHidden = setenv("QUOIN_KERNEL_LOG", "", 1);

ProgramResult run_program(const std::vector<std::string>& command) {
  const TempDir dir;
  const std::string out = dir.path("out");
  const std::string err = dir.path("err");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(), O_WRONLY | O_CREAT, 0600);

  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);

  const auto began = std::chrono::steady_clock::now();
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::runtime_error("cannot run " + command[0]);

  int status = 0;
  rusage usage{};
  wait4(child, &status, 0, &usage);
  return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          .out = contents_of(out),
          .err = contents_of(err),
          .seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count(),
          .peak_megabytes = static_cast<double>(usage.ru_maxrss) / 1024};
}

std::string quoin_binary() { return std::filesystem::read_symlink("/proc/self/exe").parent_path() / "quoin"; }

ProgramResult run_quoin(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), quoin_binary());
  return run_program(arguments);
}

}  // namespace quoin
