#include "cli/demo/session.hpp"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "base/format.hpp"
#include "base/text.hpp"
#include "cli/built_in_agent.hpp"
#include "config/cluster_file.hpp"
#include "exec/posix.hpp"

namespace quoin::cli::inline demo {
namespace {

constexpr Duration kDemoPollPause = 20ms;
constexpr Duration kLongestScene = 30s;
constexpr Duration kDemoGrace = 3s;
constexpr Duration kDemoLendAfter = 1s;
constexpr Duration kDemoSampleEvery = 100ms;

std::atomic<bool> demo_interrupted = false;

void pause_demo() {
  std::this_thread::sleep_for(kDemoPollPause);
  if (demo_interrupted) throw DemoInterrupted();
}

std::string describe_places(const JobView& job) {
  std::map<std::string, int> pods_by_node;
  for (const PodPlace& place : job.places) ++pods_by_node[place.node];
  std::string text;
  for (const auto& [node, pods] : pods_by_node)
    text += fmt::format("{}{} on {}", text.empty() ? "" : ", ", pods, node);
  return text;
}

std::string news_of(const JobView& job) {
  switch (job.state) {
    case JobState::waiting:
      return "waits, and holds no GPU: " + job.reason;
    case JobState::running:
      if (!job.reason.empty()) return "is " + job.reason;
      if (job.pods_running < std::ssize(job.places))
        return "is finishing, and each pod that exits frees its GPUs";
      return fmt::format("runs with {} of its {}: {}", job.places.size(), plural(job.pods, "pod"),
                         describe_places(job));
    case JobState::failed:
      return "failed: " + job.reason;
    default:
      return std::string(to_string(job.state));
  }
}

server::ServerOptions demo_server_options(const Path& folder, const std::string& shorthand) {
  Cluster cluster = load_cluster(shorthand);
  cluster.rules.settings.grace = kDemoGrace;
  cluster.rules.settings.usage = UsageMode::lend;
  cluster.rules.settings.lend_after = kDemoLendAfter;
  agent::Machine machine = agent::emulate_machine(cluster.nodes);
  machine.sampling.every = kDemoSampleEvery;
  return {.state_folder = folder,
          .cluster = cluster,
          .reload_cluster = [cluster] { return cluster; },
          .start_agent = built_in_agent(std::move(machine)),
          .quiet = true};
}

void end_every_job(Client& client) {
  for (bool any_left = true; any_left; std::this_thread::sleep_for(kDemoPollPause)) {
    any_left = false;
    for (const JobView& job : client.jobs()) {
      if (!job.is_over()) any_left |= !client.cancel(job.id).is_over();
    }
  }
}

}  // namespace

class TemporaryFolder {
 public:
  TemporaryFolder()
      : path_(std::filesystem::absolute(std::filesystem::temp_directory_path()) / "quoin-demo-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) throw_errno("cannot make " + path_);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] Path path() const { return path_; }

 private:
  std::string path_;
};

// The server, on a thread of its own, so that it cannot outlive the demo.
class Demo::ServerThread {
 public:
  explicit ServerThread(const std::string& cluster)
      : server_(demo_server_options(folder_.path(), cluster)), thread_([this] { serve(); }) {}
  ServerThread(const ServerThread&) = delete;
  ServerThread& operator=(const ServerThread&) = delete;
  ~ServerThread() {
    server_.stop();
    thread_.join();
  }

  [[nodiscard]] Path folder() const { return folder_.path(); }

 private:
  void serve() {
    try {
      server_.run();
    } catch (const std::exception& error) {
      // Nothing would answer the scene's next call, or clean up after it.
      fmt::print(stderr, "quoin: {}\n", error.what());
      std::_Exit(1);
    }
  }

  TemporaryFolder folder_;
  server::Server server_;
  std::thread thread_;
};

Demo::Demo(const std::string& cluster)
    : server_thread_(std::make_unique<ServerThread>(cluster)), client_(address()) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE})
    std::signal(signal, [](int) { demo_interrupted = true; });
}

Demo::~Demo() {
  try {
    end_every_job(client_);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "quoin: cannot end the demo's jobs: %s\n", error.what());
  }
}

void Demo::say(std::string_view line) {
  std::puts(std::string(line).c_str());
  std::fflush(stdout);
}

void Demo::tell(std::string_view event) const {
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - opened_;
  say(fmt::format("  {:4.1f}s  {}", elapsed.count(), event));
}

JobId Demo::submit(const std::vector<std::pair<std::string, std::string>>& fields,
                   const std::string& script) {
  std::string flags;
  for (auto [name, value] : fields) {
    std::ranges::replace(name, '_', '-');
    flags += fmt::format("--{} {} ", name, value);
  }
  say(fmt::format("  $ quoin submit {}-- sh -c '{}'", flags, script));
  const char* path = std::getenv("PATH");
  return client_
      .submit({.request = {fields.begin(), fields.end()},
               .launch = {.command = {"sh", "-c", script},
                          .directory = server_thread_->folder(),
                          .environment = {{"PATH", path != nullptr ? path : "/usr/bin:/bin"}}}})
      .id;
}

std::vector<JobView> Demo::follow(const std::vector<JobId>& jobs) {
  std::map<JobId, std::string> told;
  for (const auto deadline = std::chrono::steady_clock::now() + kLongestScene;; pause_demo()) {
    std::vector<JobView> views = client_.jobs();
    std::erase_if(views, [&](const JobView& job) { return std::ranges::find(jobs, job.id) == jobs.end(); });
    for (const JobView& job : views) {
      // The reason for a wait changes with every pod that leaves, and once is enough.
      const std::string news = news_of(job);
      const std::string gist = job.state == JobState::waiting ? "waiting" : news;
      if (std::exchange(told[job.id], gist) != gist) tell(fmt::format("{} {}", job.name, news));
    }
    if (std::ranges::all_of(views, &JobView::is_over)) return views;
    if (std::chrono::steady_clock::now() > deadline)
      throw std::runtime_error("the demo's jobs did not end in time");
  }
}

void Demo::await_output(JobId job, int pod) {
  const auto deadline = std::chrono::steady_clock::now() + kLongestScene;
  while (client_.read_log({.key = {.job = job, .pod = pod}}).empty()) {
    if (std::chrono::steady_clock::now() > deadline)
      throw std::runtime_error("a job of the demo's did not start in time");
    pause_demo();
  }
}

JobView Demo::await_job(JobId job, const std::function<bool(const JobView&)>& holds) {
  for (const auto deadline = std::chrono::steady_clock::now() + kLongestScene;; pause_demo()) {
    if (JobView view = client_.job(job); holds(view)) return view;
    if (std::chrono::steady_clock::now() > deadline)
      throw std::runtime_error("a job of the demo's did not do its part in time");
  }
}

void Demo::cue(const std::string& name) const {
  say("  $ touch " + name);
  replace_file(server_thread_->folder() / name, "");
}

void Demo::show_log(JobId job, int pod) {
  say(fmt::format("  $ quoin logs {} --pod {}", job.value(), pod));
  const std::string log = client_.read_log({.key = {.job = job, .pod = pod}});
  for (const std::string_view line : split_list(log, "\n")) say(fmt::format("         {}", line));
}

std::vector<std::string> Demo::show_nodes() {
  say("  $ quoin nodes");
  std::vector<std::string> drained;
  for (const NodeView& node : client_.nodes()) {
    say(fmt::format("         {} is {}{}{}", node.name, to_string(node.state),
                    node.reason.empty() ? "" : ": ", node.reason));
    if (node.state == NodeState::drained) drained.push_back(node.name);
  }
  return drained;
}

void Demo::resume(const std::string& node) {
  say("  $ quoin resume " + node);
  client_.change_node(node, "resume", {});
}

void Demo::stay_until_interrupted() {
  for (;;) pause_demo();
}

std::string Demo::address() const { return address_of(server_thread_->folder()); }

}  // namespace quoin::cli::inline demo
