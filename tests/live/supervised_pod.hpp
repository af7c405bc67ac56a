#pragma once

#include <pwd.h>
#include <unistd.h>

#include "exec/pod_folder.hpp"
#include "live/live_server.hpp"

namespace quoin {

// A real supervisor with no agent and no server. Its script runs in `open`, where every user may write.
class SupervisedPod {
 public:
  explicit SupervisedPod(const std::string& script) {
    using std::filesystem::perms;
    permissions(dir.root(), perms::others_exec | perms::group_exec, std::filesystem::perm_options::add);
    make_private_folder(state);
    make_private_folder(open);
    permissions(open, perms::all);
    // Another user may be unable to reach the build folder.
    copy_file(Path(quoin_binary()), binary);
    program = {.pod_name = dir.root().filename(),
               .account = getpwuid(geteuid())->pw_name,
               .command = {"sh", "-c", script},
               .directory = open,
               .log = state / "log",
               .grace = 1min};
  }

  // `prefix` is a command that runs the supervisor.
  void start(Words prefix = {}) {
    folder.prepare(program);
    prefix.insert(prefix.end(), {"env", "--block-signal", binary, "supervise", folder.path()});
    supervisor_.emplace(prefix, dir.path("supervisor.log"));
  }

  ProgramExit wait() {
    EXPECT_EQ(supervisor_->wait(), 0) << contents_of(dir.path("supervisor.log")) << log();
    return folder.exit().value();
  }

  ProgramExit run() {
    start();
    return wait();
  }

  void await_file(const std::string& name) const {
    await(name, [&] { return exists(open / name); });
  }

  [[nodiscard]] std::string log() const { return contents_of(program.log); }

  TempDir dir;
  Path state = dir.root() / "state";
  Path open = dir.root() / "open";
  Path binary = dir.root() / "quoin";
  PodFolder folder{state / "pod"};
  Program program;

 private:
  std::optional<Background> supervisor_;
};

}  // namespace quoin
