#include "live/daemon.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "api/client.hpp"
#include "base/format.hpp"
#include "bench/bench.hpp"
#include "bench/simulated_agents.hpp"
#include "exec/posix.hpp"
#include "support/background.hpp"
#include "support/files.hpp"
#include "support/program.hpp"

namespace quoin {
namespace {

constexpr int kSubmitters = 16;

double seconds_taken(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

std::string milliseconds_at(int percentile, int runs, const std::function<double(int)>& measure) {
  std::vector<double> seconds;
  seconds.reserve(runs);
  for (int run = 0; run < runs; ++run) seconds.push_back(measure(run));
  std::ranges::sort(seconds);
  return fmt::format("{:.1f} ms", 1000 * seconds[seconds.size() * percentile / 100]);
}

class BenchedServer {
 public:
  explicit BenchedServer(std::string nodes) : nodes_(std::move(nodes)) {
    start();
    listen_ = contents_of(dir.path("state/url")).substr(std::string_view("http://").size());
    listen_ = listen_.substr(0, listen_.find('\n'));
  }

  // Kills the one that runs, and returns once the next answers.
  void start() {
    process_.reset();
    process_.emplace(std::vector<std::string>{quoin_binary(), "serve", "--state", dir.path("state"),
                                              "--emulate", nodes_, "--listen", listen_},
                     dir.path("log"));
    await("the server", [&] {
      try {
        return client().queues().window > Duration();
      } catch (const ServerUnreachable&) {
        return false;
      }
    });
  }

  [[nodiscard]] Client client() const { return Client(address_of(dir.path("state"))); }

  void await_nodes(int count) const {
    await("the agents", [&] {
      std::this_thread::sleep_for(100ms);
      return std::ranges::count(client().nodes(), NodeState::ready, &NodeView::state) > count;
    });
  }

  // Each job carries 3 kB of environment, as one from a shell with conda does. Returns the rate.
  double submit(int count, int submitters, const std::string& gpus) const {
    Submission submission{.request = {{"gpus", gpus}}, .launch = {.command = {"python", "train.py"}}};
    for (int number = 0; number < 50; ++number)
      submission.launch.environment[fmt::format("VARIABLE_{}", number)] = std::string(48, 'x');
    return count / seconds_taken([&] {
             std::vector<std::jthread> threads(submitters);
             for (std::jthread& thread : threads) {
               thread = std::jthread([&] {
                 Client own = client();
                 for (int job = 0; job < count / submitters; ++job) own.submit(submission);
               });
             }
           });
  }

  [[nodiscard]] std::string memory(std::string_view line) const {
    const std::string status = read_file(fmt::format("/proc/{}/status", process_->pid())).value();
    return fmt::format("{} MB", std::stol(status.substr(status.find(line) + line.size())) / 1024);
  }

  TempDir dir;

 private:
  std::string nodes_;
  std::string listen_ = "127.0.0.1:0";
  std::optional<Background> process_;
};

std::string per_second(double rate) { return describe_count(static_cast<std::int64_t>(rate)); }

void measure_submits(Table& table) {
  const BenchedServer server("1x8");
  server.client().change_node("node1", "drain");
  const FileDescriptor file = open_file(server.dir.path("synced"), O_WRONLY | O_CREAT);
  const std::string page(4096, 'x');
  const double syncs = 1000 / seconds_taken([&] {
                         for (int count = 0; count < 1000; ++count) {
                           if (write(file.get(), page.data(), page.size()) < 0 || fsync(file.get()) != 0)
                             throw_errno("cannot write");
                         }
                       });
  table.add_row({"Submits a second, one client", per_second(server.submit(2000, 1, "1")), per_second(syncs),
                 "synced writes"});
  table.add_row({fmt::format("Submits a second, {} clients", kSubmitters),
                 per_second(server.submit(20'000, kSubmitters, "1"))});
}

void measure_starts(Table& table) {
  const BenchedServer server("1x8");
  const std::string pipe = server.dir.path("pipe");
  mkfifo(pipe.c_str(), 0600);
  const FileDescriptor reader = open_file(pipe, O_RDWR);
  const std::vector<std::string> command = {"/bin/sh", "-c", "printf x >" + pipe};
  const auto until_it_runs = [&](const std::function<void()>& start) {
    return milliseconds_at(50, 50, [&](int) {
      std::this_thread::sleep_for(50ms);
      return seconds_taken([&] {
        start();
        if (char letter = 0; read(reader.get(), &letter, 1) != 1) throw_errno("cannot read");
      });
    });
  };
  Client client = server.client();
  table.add_row({"Submit to a running process, median",
                 until_it_runs([&] { client.submit({.launch = {.command = command}}); }),
                 until_it_runs([&] { run_program(command); }), "running it directly"});
}

void measure_scale(Table& table) {
  constexpr int kAgents = 1000;
  BenchedServer server("1x0");
  const std::string memory_when_empty = server.memory("VmRSS:");
  const SimulatedAgents agents(server.client().invite({.uses = kAgents}), kAgents,
                               SimulatedAgents::Pods::run_on);
  server.await_nodes(kAgents);
  server.submit(kAgents, 1, "8");
  const auto status = [&](int jobs) {
    Client client = server.client();
    return milliseconds_at(99, 2000, [&](int run) {
      if (run % 10 == 0)
        client.submit({.launch = {.command = {"true"}}});  // So that no answer is a cached one.
      return seconds_taken([&] { client.job(JobId(1 + run * 7919 % jobs)); });
    });
  };
  const std::string status_when_short = status(kAgents);
  server.submit(100'000, kSubmitters, "8");
  table.add_row({"1,000 agents, 100,000 waiting: status, 99th percentile", status(101'000), status_when_short,
                 "a short queue"});
  table.add_row({"  peak memory", server.memory("VmHWM:"), memory_when_empty, "an empty server"});
  table.add_row(
      {"  restart, until it answers", fmt::format("{:.1f} s", seconds_taken([&] { server.start(); }))});
  table.add_row({"  and then until all agents are back",
                 fmt::format("{:.1f} s", seconds_taken([&] { server.await_nodes(kAgents); }))});
}

void measure_soak(Table& table) {
  constexpr int kRound = 10'000;
  const BenchedServer server("1x0");
  const SimulatedAgents agents(server.client().invite({.uses = 20}), 20, SimulatedAgents::Pods::end_at_once);
  server.await_nodes(20);
  std::string after_first;
  for (int round = 1; round <= 10; ++round) {
    server.submit(kRound, kSubmitters, "1");
    await("the jobs to end",
          [&] { return server.client().job(JobId(static_cast<std::size_t>(round) * kRound)).is_over(); });
    if (round == 2) after_first = server.memory("VmRSS:");
  }
  table.add_row({"Memory after 100,000 jobs have run", server.memory("VmRSS:"), after_first, "after 20,000"});
}

}  // namespace

Table bench_daemon() {
  raise_descriptor_limit();
  Table table = results_table({"Measure", "Quoin", "Baseline", "which is"});
  measure_submits(table);
  measure_starts(table);
  measure_scale(table);
  measure_soak(table);
  return table;
}

}  // namespace quoin
