#include <unistd.h>

#include <future>

#include "cli/gang_log.hpp"
#include "codec/codec.hpp"
#include "live/callers.hpp"
#include "live/live_agent.hpp"
#include "workload/trace_file.hpp"

namespace quoin {
namespace {

TEST(GangLog, HoldsALineBackUntilItIsWhole) {
  cli::GangLog log;
  EXPECT_EQ(log.add(0, "one\n\nt"), "[pod 0] one\n[pod 0] \n");
  EXPECT_EQ(log.add(1, "dos\r\nend"), "[pod 1] dos\r\n");
  EXPECT_EQ(log.add(0, "wo\n"), "[pod 0] two\n");
  EXPECT_EQ(log.finish(0), "");
  EXPECT_EQ(log.finish(1), "[pod 1] end\n");
}

TEST(GangLog, RedrawsAProgressBarWithItsLabelAndLetsNoOtherPodOverwriteIt) {
  cli::GangLog log;
  EXPECT_EQ(log.add(0, "\r10%"), "\r[pod 0] 10%");
  EXPECT_EQ(log.add(0, "\r20%"), "\r[pod 0] 20%");
  EXPECT_EQ(log.add(1, "hello\n"), "\n[pod 1] hello\n");
  EXPECT_EQ(log.add(0, "\r30%"), "[pod 0] 30%");
  EXPECT_EQ(log.add(1, "5%\r"), "\n[pod 1] 5%\r");
  EXPECT_EQ(log.add(0, "\n"), "");
  EXPECT_EQ(log.finish(1), "\n");
}

TEST(GangLog, DoesNotHoldAnEndlessLine) {
  cli::GangLog log;
  const std::string piece(10'000, 'x');
  EXPECT_EQ(log.add(0, piece), "");
  EXPECT_EQ(log.add(0, piece), "[pod 0] " + piece + piece);
  EXPECT_EQ(log.add(0, piece), piece);
}

TEST(Following, ShowsAGangsProgressBarWhileItRuns) {
  const LiveServer server;
  const JobId gang = server.submit({"--pods", "2"}, R"([ $QUOIN_POD = 0 ] || printf '\r1/2'; after go)");
  Background follower({quoin_binary(), "logs", "-f", text_of(gang), "--server", server.address()},
                      server.dir.path("followed"));

  await("the bar", [&] { return !server.contents("followed").empty(); });
  server.create("go");
  EXPECT_EQ(follower.wait(), 0);
  EXPECT_EQ(server.contents("followed"), "\r[pod 1] 1/2\n");
}

// JSON makes six bytes of each of its own.
constexpr const char* kWriteNuls = "head -c 200000 /dev/zero";

void expect_a_hundred_at_once_to_read(const std::string& address, JobId job) {
  std::vector<std::future<std::size_t>> sizes(100);
  std::vector<Client> clients;
  clients.reserve(sizes.size());
  for (auto& size : sizes) {
    size = std::async(std::launch::async, [&client = clients.emplace_back(address), job] {
      return client.read_log({.key = {.job = job}}).size();
    });
  }
  for (auto& size : sizes) EXPECT_NO_THROW(EXPECT_EQ(size.get(), 200'000));
}

TEST(Following, AHundredReadersOfAnAgentsLogAreAllAnswered) {
  HeadServer server;
  const LiveAgent agent(server, "ash");
  const JobId job = server.submit({}, kWriteNuls);
  ASSERT_EQ(server.wait(job), 0);

  expect_a_hundred_at_once_to_read(server.address(), job);
  EXPECT_THAT(server.contents("server.log"), Not(HasSubstr("lost agent")));
}

TEST(Following, AHundredReadersOnAJoinedMachineDoNotCutItOff) {
  REQUIRE_ROOT_TO_ACT_AS_OTHERS();
  HeadServer server;
  const LiveAgent agent(server, "ash");
  permissions(server.dir.root(), std::filesystem::perms(0755));
  const Submission submission{.request = {{"user", "nobody"}, {"gpus", "0"}, {"node", "node1"}},
                              .launch = {.command = {"/bin/sh", "-c", kWriteNuls}}};
  const JobId job = server.client().submit(submission).id;
  ASSERT_EQ(server.wait(job), 0);

  {
    const ActingAs user("nobody");
    expect_a_hundred_at_once_to_read(address_of(agent.state()), job);
  }
  EXPECT_THAT(server.contents("server.log"), Not(HasSubstr("lost agent")));
}

TEST(UsersText, DrivesNoTerminalButIsKeptWholeForPrograms) {
  const LiveServer server;
  const std::string name = "a\x1b[31m\u009b\u202e\u202cz";
  ASSERT_EQ(server.wait(server.submit({"--name", name, "--queue", name, "--user", name}, "true")), 0);

  for (Words command : {Words{"history"}, {"jobs"}, {"jobs", "--json"}, {"queues"}, {"queues", "--json"}}) {
    command.insert(command.begin(),
                   {"/usr/bin/python3", "-c", "import pty, sys; pty.spawn(sys.argv[1:])", quoin_binary()});
    command.insert(command.end(), {"--server", server.address()});
    const std::string shown = run_program(command).out;
    EXPECT_THAT(shown, HasSubstr("\\u202cz"));
    for (const char* code : {"\x1b", "\u009b"}) EXPECT_THAT(shown, Not(HasSubstr(code)));
  }
  const std::string piped = server.dir.write("jobs.csv", server.run({"history"}).out);
  EXPECT_EQ(read_trace(piped, {}).jobs.at(0).request->name, name);
  EXPECT_EQ(from_json<std::vector<JobView>>(server.run({"jobs", "--json"}).out).at(0).name, name);
}

}  // namespace
}  // namespace quoin
