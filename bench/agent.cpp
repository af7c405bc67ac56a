#include <thread>

#include "api/client.hpp"
#include "base/text.hpp"
#include "bench/bench.hpp"
#include "bench/process_cost.hpp"
#include "exec/posix.hpp"
#include "support/background.hpp"
#include "support/files.hpp"
#include "support/program.hpp"

namespace quoin {
namespace {

constexpr int kBenchedCards = 8;
constexpr Duration kAgentWatchedFor = 20s;

// A server with no GPUs, and an agent on the stand-in NVML with a pod on each card.
class BenchedAgent {
 public:
  explicit BenchedAgent(const std::string& sample_every)
      : server_({quoin_binary(), "serve", "--state", dir_.path("state"), "--emulate", "1x0", "--listen",
                 "127.0.0.1:0", "--set", "health=off"},
                dir_.path("server.log")) {
    await("the server",
          [&] { return contents_of(dir_.path("server.log")).find("scheduling") != std::string::npos; });
    std::string script = fmt::format("* cards={}\n", kBenchedCards);
    replace_file(dir_.path("script"), script);
    agent_.emplace(
        Words{"env", "LD_LIBRARY_PATH=" + (Path(quoin_binary()).parent_path() / "stand-in").string(),
              "STAND_IN_NVML_SCRIPT=" + dir_.path("script"), "QUOIN_CONFINE=none", quoin_binary(), "agent",
              "--state", dir_.path("agent"), "--name", "benched", "--server",
              std::string(trim(contents_of(dir_.path("state/url")))), "--token", client().invite({}).token,
              "--sample-every", sample_every},
        dir_.path("agent.log"));
    await("the agent", [&] { return client().nodes().size() == 2; });
    client().submit(
        {.request = {{"pods", std::to_string(kBenchedCards)}},
         .launch = {.command = {"/bin/sh", "-c", "echo $$ >$QUOIN_GPU_UUIDS; exec /bin/sleep 120"},
                    .directory = dir_.root()}});
    for (int card = 0; card < kBenchedCards; ++card) {
      const std::string file = dir_.path(fmt::format("GPU-{}", card));
      await("a pod", [&] { return contents_of(file).ends_with('\n'); });
      script += fmt::format(
          "GPU-{} utilization=90 watts=300 sm=80 tensor=40 dram=20 memory=9000 process={}:9000:90\n", card,
          trim(contents_of(file)));
    }
    replace_file(dir_.path("script"), script);
  }

  [[nodiscard]] Client client() const { return Client(address_of(dir_.path("state"))); }
  [[nodiscard]] pid_t pid() const { return agent_->pid(); }

 private:
  TempDir dir_;
  Background server_;
  std::optional<Background> agent_;
};

std::vector<std::string> agent_cost_at(const std::string& sample_every) {
  const BenchedAgent agent(sample_every);
  std::this_thread::sleep_for(3s);
  const double before = cpu_seconds_of(agent.pid());
  std::this_thread::sleep_for(kAgentWatchedFor);
  const double share = (cpu_seconds_of(agent.pid()) - before) / in_seconds(kAgentWatchedFor);
  const double megabytes = memory_bytes_of(agent.pid(), "VmRSS:") / 1e6;
  const JobView job = agent.client().jobs().at(0);
  await("the pods to end", [&] { return agent.client().cancel(job.id).is_over(); });
  return {sample_every, fmt::format("{:.2f}%", 100 * share), fmt::format("{:.1f} MB", megabytes),
          job.use.value().activity};
}

}  // namespace

Table bench_agent() {
  Table table = results_table({"sample every", "of a core", "resident", "the job reads as"});
  for (const char* every : {"1h", "1s", "100ms"}) table.add_row(agent_cost_at(every));
  return table;
}

}  // namespace quoin
