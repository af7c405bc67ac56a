#include <string>

#include "live/live_agent.hpp"

namespace quoin {
namespace {

namespace fs = std::filesystem;

constexpr const char* kCountedRun = "echo ran >>runs; echo $PPID >supervisor; after go; exit 7";

void empty_folder(const Path& folder) {
  for (const auto& entry : fs::directory_iterator(folder)) fs::remove_all(entry);
}

void expect_one_run(const LiveServer& server, JobId id) {
  EXPECT_EQ(server.wait(id), 7);
  EXPECT_EQ(server.job(id).attempts, 1);
  EXPECT_EQ(server.contents("runs"), "ran\n");
}

TEST(DamagedPods, EmptiedUnderARunningJobItEndsWithItsOwnStatus) {
  const LiveServer server;
  const JobId id = server.submit({}, kCountedRun);
  server.await_file("supervisor");

  empty_folder(server.state() / "pods");
  server.create("go");

  expect_one_run(server, id);
}

TEST(DamagedPods, ARestartedAgentFindsThePodAndKeepsItsGpu) {
  for (const Words& folders : {Words{"pods"}, Words{"pods", "pods.spare"}}) {
    HeadServer server;
    LiveAgent agent(server, "gpu1", {"--emulate", "1x1"});
    const JobId id = server.submit({}, kCountedRun);
    const JobId next = server.submit({}, "[ -e go ]");
    server.await_file("supervisor");

    agent.end_with(SIGKILL);
    for (const std::string& folder : folders) empty_folder(agent.state() / folder);
    agent.start();
    agent.await_connection();
    server.create("go");

    expect_one_run(server, id);
    EXPECT_EQ(server.wait(next), 0);
  }
}

TEST(DamagedPods, AnEndThatNobodyHadHeardOutlastsTheFolder) {
  LiveServer server;
  const JobId id = server.submit({}, kCountedRun);
  const ProcessId supervisor = server.await_process("supervisor");
  server.end_with(SIGKILL);
  server.create("go");
  await("the pod to end", [&] { return !is_running(supervisor); });

  fs::remove_all(server.state() / "pods");
  server.start();

  expect_one_run(server, id);
}

TEST(DamagedPods, EmptyFilesStopNoAgent) {
  LiveServer server;
  const JobId id = server.submit({}, kCountedRun);
  server.await_file("supervisor");
  server.end_with(SIGKILL);

  for (const auto& file : fs::recursive_directory_iterator(server.state() / "pods")) {
    if (file.is_regular_file()) resize_file(file, 0);
  }
  fs::create_directory(server.state() / "pods/9.1.0.1");
  for (const char* junk : {"junk", "8.1.0.1", "9.1.0.1/supervisor", "9.1.0.1/exit"})
    server.create("state/pods/" + std::string(junk));
  server.start();
  server.create("go");

  expect_one_run(server, id);
}

TEST(DamagedStore, DeletedUnderTheServerItLosesNoJob) {
  for (const Words& files : {Words{"quoin.db", "quoin.db-wal", "quoin.db-shm"}, Words{"quoin.db-wal"}}) {
    LiveServer server;
    server.submit({"--hold"}, "true");
    for (const std::string& file : files) fs::remove(server.state() / file);
    server.submit({"--hold"}, "true");
    await("the log to say so",
          [&] { return server.contents("server.log").find("written anew") != std::string::npos; });

    server.end_with(SIGKILL);
    server.start();

    EXPECT_EQ(server.client().jobs().size(), 2) << files.front();
  }
}

TEST(DamagedStore, ReplacedUnderTheServerItTakesNoJobAndIsNotHealthy) {
  HeadServer server;
  ASSERT_EQ(run_quoin({"backup", server.dir.path("copy.db"), "--state", server.state()}).status, 0);
  fs::rename(server.dir.path("copy.db"), server.state() / "quoin.db");

  const ProgramResult refused = server.run({"submit", "--gpus", "0", "--", "true"});

  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, HasSubstr("replaced under the server"));
  EXPECT_THAT(run_program({"python3", "-c", "import sys, urllib.request as web; web.urlopen(sys.argv[1])",
                           server.url() + "/healthz"})
                  .err,
              HasSubstr("503"));
}

TEST(DamagedStore, AnEmptyFileIsNotTakenForANewStore) {
  const TempDir state;
  state.write("quoin.db", "");

  const ProgramResult result = run_quoin({"serve", "--emulate", "1x1", "--state", state.root()});

  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("the file is empty"));
}

}  // namespace
}  // namespace quoin
