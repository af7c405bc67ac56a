#include <string>

#include "live/live_server.hpp"

namespace quoin {
namespace {

// It saves only if its loader is still alive, and writes down how often it heard the signal.
constexpr const char* kTrainer = R"(
import os, signal, subprocess, time
loader = subprocess.Popen(["sleep", "600"])
heard = []
signal.signal(signal.SIGTERM, lambda *_: heard.append(1))
open("ready", "w").close()
while not heard:
    time.sleep(0.01)
time.sleep(0.6)
print("saving", flush=True)
with open("saved", "w") as file:
    file.write(f"heard {len(heard)}, loader {'alive' if loader.poll() is None else 'dead'}")
)";

std::string what_is_saved(const Words& command, Words flags = {}) {
  const LiveServer server;
  server.dir.write("train.py", kTrainer);
  flags.insert(flags.begin(),
               {"env", "-C", server.dir.root(), quoin_binary(), "submit", "--server", server.address()});
  flags.emplace_back("--");
  flags.insert(flags.end(), command.begin(), command.end());
  EXPECT_EQ(run_program(flags).err, "");
  server.await_file("ready");

  server.run({"cancel", "1"});

  EXPECT_NE(server.wait(JobId(1)), 0);
  EXPECT_THAT(server.logs(JobId(1)), Not(HasSubstr("the grace period is over")));
  EXPECT_FALSE(exists(server.dir.root() / "went-on"));
  return server.contents("saved");
}

TEST(StopSignal, ReachesATrainerAndNotItsLoader) {
  EXPECT_EQ(what_is_saved({"python3", "train.py"}), "heard 1, loader alive");
}

TEST(StopSignal, ReachesEveryProcessIfTheJobAsks) {
  EXPECT_EQ(what_is_saved({"python3", "train.py"}, {"--signal-all"}), "heard 1, loader dead");
}

struct Wrapper {
  const char* name;
  const char* script;
};

void PrintTo(const Wrapper& wrapper, std::ostream* out) {
  *out << wrapper.name;
}  // NOLINT(readability-identifier-naming)

class StopSignalUnder : public testing::TestWithParam<Wrapper> {};

TEST_P(StopSignalUnder, ReachesTheTrainerOnce) {
  for (const char* shell : {"sh", "bash"})
    EXPECT_EQ(what_is_saved({shell, "-c", GetParam().script}), "heard 1, loader alive") << shell;
}

INSTANTIATE_TEST_SUITE_P(
    AShell, StopSignalUnder,
    testing::Values(Wrapper{"Plain", "python3 train.py; touch went-on"},
                    Wrapper{"Nested", "sh -c 'python3 train.py; touch went-on'; touch went-on"},
                    Wrapper{"Pipeline", "python3 train.py | tee log"},
                    Wrapper{"ForwardingAndWaiting",
                            "trap 'kill $p; wait $p' TERM; python3 train.py & p=$!; wait"},
                    Wrapper{"ForwardingAndLeaving", "trap 'kill $!' TERM; python3 train.py & wait"},
                    Wrapper{"TrappingAndLeaving", "trap 'echo bye' TERM; python3 train.py & wait"},
                    Wrapper{"TrappingAndWaiting", "trap 'wait' TERM; python3 train.py & wait"},
                    Wrapper{"TrappingInTheForeground", "trap 'exit' TERM; python3 train.py; touch went-on"},
                    Wrapper{"Ignoring", "trap '' TERM; python3 train.py; kill -KILL 0"}));

TEST(StopSignal, ReachesATrainerThatExecStarted) {
  const LiveServer server;
  server.dir.write("train.py", kTrainer);
  ASSERT_EQ(server.run({"alloc"}).out, "1\n");
  Background exec({"env", "-C", server.dir.root(), quoin_binary(), "exec", "--server", server.address(), "1",
                   "--", "python3", "train.py"},
                  server.dir.path("exec.log"));
  server.await_file("ready");

  server.run({"cancel", "1"});

  EXPECT_EQ(exec.wait(), 0);
  EXPECT_EQ(server.contents("saved"), "heard 1, loader alive");
}

}  // namespace
}  // namespace quoin
