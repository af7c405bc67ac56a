// Cards and drivers that differ from a plain A100, on the stand-in for NVML.
#include "health/files.hpp"
#include "live/live_server.hpp"

namespace quoin {
namespace {

class RealCards : public testing::Test {
 protected:
  void script(const std::string& lines) const {
    replace_file(files_.path("script"), "* cards=2\n" + lines + "\n");
  }
  void serve(const std::string& lines, Words flags = {}) {
    script(lines);
    flags.insert(flags.end(), {"--sample-every", "100ms"});
    server_.emplace(LiveServer::Options{
        .flags = flags,
        .variables = {stand_in_nvml_variable(), "STAND_IN_NVML_SCRIPT=" + files_.path("script"),
                      "QUOIN_CONFINE=none"}});
  }
  [[nodiscard]] NodeView node() const { return server_->client().nodes().at(0); }
  [[nodiscard]] GpuView gpu(int device) const { return node().devices.at(device); }

  pid_t start_mps_server() {
    std::filesystem::create_symlink("/bin/sleep", files_.path("nvidia-cuda-mps-server"));
    mps_.emplace(Words{files_.path("nvidia-cuda-mps-server"), "600"}, files_.path("out"));
    await("its name",
          [&] { return read_file(fmt::format("/proc/{}/comm", mps_->pid())) == "nvidia-cuda-mps\n"; });
    return mps_->pid();
  }

  TempDir files_;
  std::optional<Background> mps_;
  std::optional<LiveServer> server_;
};

TEST_F(RealCards, AnMpsServerKeepsNoJobOffAndItsClientsAreNotTakenForIdle) {
  const pid_t mps = start_mps_server();
  serve(fmt::format("* process={}:30:0\nGPU-1 mig=1", mps));
  const JobId one = server_->submit({"--gpus", "0.5"}, "echo $$ >one; after never");
  server_->submit({"--gpus", "0.5"}, "echo $$ >two; after never");
  script(fmt::format("* utilization=80 process={}:30:80 mps={}:100 mps={}:100", mps,
                     server_->await_process("one").pid, server_->await_process("two").pid));

  await("the whole card's load to count", [&] { return server_->job(one).use->gpus_used == 0.8; });
  EXPECT_THAT(gpu(0).foreign_users, testing::IsEmpty());
}

TEST_F(RealCards, AnMpsServerKeepsNoProbeOff) {
  const std::string log = files_.write("kern.log", "");
  script(fmt::format("* process={}:30:0", start_mps_server()));
  server_.emplace(LiveServer::Options{
      .flags = {"--kernel-log", log},
      .variables = {stand_in_nvml_variable(), "STAND_IN_NVML_SCRIPT=" + files_.path("script"),
                    "STAND_IN_CUDA=crash"}});
  ASSERT_EQ(server_->wait(server_->submit({"--gpus", "2"}, "true")), 0);
  append_to(log, "NVRM: Xid (PCI:0000:10:00): 63, text\n");
  await("the probe",
        [&] { return server_->contents("server.log").find("did not pass") != std::string::npos; });
  EXPECT_THAT(server_->contents("server.log"), HasSubstr("did not pass a probe: the probe "));
}

TEST_F(RealCards, AGb10RunsJobsAndItsMemoryIsCountedOnce) {
  serve("* cards=1 name=NVIDIA_GB10 integrated=1 limit=0");
  EXPECT_EQ(server_->wait(server_->submit({"--gpu-model", "GB10"}, "true")), 0);
  EXPECT_EQ(server_->wait(server_->submit({"--gpu-memory", "64Mi"}, "true")), 0);
  EXPECT_TRUE(node().gpu_memory);
  EXPECT_FALSE(node().memory);
}

TEST_F(RealCards, AnIdleCardMayDrawWhatAnotherModelDoesAtWork) {
  serve("* name=NVIDIA_GB200 watts=181\nGPU-0 limit=1200\nGPU-1 limit=0");
  await("both to read as idle", [&] { return gpu(0).used == 0.0 && gpu(1).used == 0.0; });
  script("* watts=900");
  await("the rated card to be doubted", [&] { return !gpu(0).used && gpu(1).watts == 900.0; });
}

TEST_F(RealCards, AVariantIsALabelAndStillAnswersToItsModel) {
  serve("* name=NVIDIA_H100_PCIe");
  EXPECT_EQ(node().labels.at("gpu-variant"), "H100-PCIE");
  EXPECT_EQ(server_->wait(server_->submit({"--gpu-model", "H100"}, "true")), 0);
}

TEST_F(RealCards, AJobWaitsForFabricManager) {
  serve("* fabric=2");
  await("the reason", [&] { return gpu(0).health == "skipped" && gpu(1).health == "skipped"; });
  EXPECT_THAT(server_->run({"nodes"}).out, HasSubstr("it waits for Fabric Manager"));
  const JobId id = server_->submit({"--gpus", "2"}, "true");
  EXPECT_EQ(server_->wait(server_->submit({"--gpus", "0"}, "true")), 0);
  EXPECT_EQ(server_->job(id).attempts, 0);
  script("* fabric=3");
  EXPECT_EQ(server_->wait(id), 0);
}

TEST_F(RealCards, AfterARestartALostCardConvictsNoOther) {
  serve("GPU-0 lost=1\nGPU-1 utilization=30");
  await("a reading of the sound card", [&] { return gpu(1).used == 0.3; });
  EXPECT_EQ(gpu(1).health, "ok");
}

}  // namespace
}  // namespace quoin
