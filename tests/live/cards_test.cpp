// Which cards and cores a pod gets, on the stand-in for NVML.
#include <sched.h>

#include "live/live_server.hpp"

namespace quoin {
namespace {

// For hwloc: CPU 0 is next to the stand-in's GPU-0, and CPU 1 to its GPU-1.
std::string two_socket_topology() {
  const auto sets = [](int mask) {
    return fmt::format(
        R"(cpuset="{0:#x}" complete_cpuset="{0:#x}" nodeset="{0:#x}" complete_nodeset="{0:#x}")", mask);
  };
  std::string sockets;
  for (const int socket : {0, 1}) {
    sockets += fmt::format(R"(<object type="Package" os_index="{0}" {1}>
<object type="NUMANode" os_index="{0}" {1}/>
<object type="PU" os_index="{0}" {1}/>
<object type="PCIDev" pci_busid="0000:{2}0:00.0" pci_type="0302 [10de:20b0] [10de:134f] a1"/>
</object>
)",
                           socket, sets(1 << socket), socket + 1);
  }
  return fmt::format(
      "<topology version=\"2.0\">\n<object type=\"Machine\" os_index=\"0\" {}>\n{}</object>\n</topology>\n",
      sets(3), sockets);
}

LiveServer::Options on_scripted_cards(const TempDir& files, const std::string& script, Words flags) {
  return {.flags = std::move(flags),
          .variables = {stand_in_nvml_variable(), "STAND_IN_NVML_SCRIPT=" + files.write("script", script),
                        "HWLOC_XMLFILE=" + files.write("topology.xml", two_socket_topology())}};
}

std::string output_of_pod(const LiveServer& server, Words flags, const std::string& script) {
  const JobId id = server.submit(std::move(flags), script);
  EXPECT_EQ(server.wait(id), 0);
  return server.logs(id);
}

TEST(Cards, APodRunsOnTheCoresNextToItsGpuIfTheyAreEnough) {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  if (!CPU_ISSET(0, &allowed) || !CPU_ISSET(1, &allowed)) GTEST_SKIP() << "needs CPUs 0 and 1";
  const std::string count = "env -i nproc";
  const std::string all = fmt::format("{}\n", CPU_COUNT(&allowed));
  const TempDir files;

  const LiveServer server(on_scripted_cards(files, "* cards=2", {}));
  EXPECT_THAT(
      output_of_pod(server, {"--gpus", "1", "--cpus", "1"},
                    "echo $CUDA_VISIBLE_DEVICES $(grep Cpus_allowed_list /proc/self/status | cut -f2)"),
      testing::AnyOf("0 0\n", "1 1\n"));
  EXPECT_EQ(output_of_pod(server, {"--gpus", "1", "--cpus", "2"}, count), all);

  const LiveServer unpinned(on_scripted_cards(files, "* cards=2", {"--no-pinning"}));
  EXPECT_EQ(output_of_pod(unpinned, {"--gpus", "1", "--cpus", "1"}, count), all);
}

TEST(Cards, BesideAMigCardAPodIsToldUuids) {
  const TempDir files;
  const LiveServer server(on_scripted_cards(files, "* cards=2\nGPU-0 mig=1", {}));
  EXPECT_EQ(output_of_pod(server, {"--gpus", "1"}, "echo $CUDA_VISIBLE_DEVICES"), "GPU-1\n");
}

TEST(Cards, ExcludingSomeKeepsTheNumbersOfTheRest) {
  const TempDir files;
  const LiveServer server(on_scripted_cards(files, "* cards=3", {"--exclude-gpus", "0,GPU-1"}));
  EXPECT_EQ(output_of_pod(server, {"--gpus", "1"}, "echo $CUDA_VISIBLE_DEVICES"), "2\n");
}

TEST(Cards, ExcludingOneThatIsNotThereIsRefused) {
  const TempDir dir;
  const ProgramResult result =
      run_quoin({"serve", "--emulate", "1x2", "--state", dir.root(), "--exclude-gpus", "2"});
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("--exclude-gpus: no GPU here is"));
}

}  // namespace
}  // namespace quoin
