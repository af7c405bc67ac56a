#include <fmt/format.h>

#include <cstdlib>
#include <deque>
#include <future>

#include "base/random.hpp"
#include "live/cuttable_link.hpp"
#include "live/live_agent.hpp"
#include "live/wrong_clock.hpp"

namespace quoin {
namespace {

constexpr int kChaosAgents = 3;

// A pod locks its GPUs for as long as it lives, and signs a sheet each time that it runs.
constexpr const char* kChaosScript = R"(
  exec 8>"gpu.${QUOIN_GPU_UUIDS%%,*}"; flock -n 8 || touch two-owners
  case $QUOIN_GPU_UUIDS in *,*) exec 9>"gpu.${QUOIN_GPU_UUIDS##*,}"; flock -n 9 || touch two-owners;; esac
  echo "$QUOIN_JOB_ID" >>"ran.$0.$QUOIN_ATTEMPT.$QUOIN_POD"
  sleep "$1"; exit "$2")";

struct ChaosJob {
  int pods = 1;
  int status = 0;
  JobId id;
};

int chaos_setting(const char* name, int otherwise) {
  const char* text = std::getenv(name);
  return text == nullptr ? otherwise : std::stoi(text);
}

// Submits one at a time while there is a server, and repeats each until it is acknowledged.
std::vector<ChaosJob> submit_through_chaos(const LiveServer& server, int count, Random random) {
  std::vector<ChaosJob> jobs(count);
  for (int number = 0; number < count; ++number) {
    ChaosJob& job = jobs[number];
    job.pods = random.chance(0.3) ? random.between(2, 4) : 1;
    job.status = job.pods == 1 && random.chance(0.2) ? random.between(1, 99) : 0;
    const Submission submission{
        .request = {{"pods", std::to_string(job.pods)},
                    {"gpus", std::to_string(random.between(1, 2))},
                    {"time_limit", "1h"}},
        .launch = {.command = {"/bin/sh", "-c", kChaosScript, std::to_string(number),
                               fmt::format("0.{:03}", random.between(0, 300)), std::to_string(job.status)},
                   .directory = server.dir.root(),
                   .environment = {{"PATH", "/usr/bin:/bin"}}},
        .key = std::to_string(number)};
    await("a submit to be acknowledged", [&] {
      try {
        job.id = server.client().submit(submission).id;
        return true;
      } catch (const ServerUnreachable&) {
        return false;
      }
    });
    std::this_thread::sleep_for(random.between(0, 200) * 1ms);
  }
  return jobs;
}

int processes_working_in(const Path& folder) {
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    std::error_code gone;
    const std::string command = read_file(entry.path() / "cmdline").value_or("");
    const bool supervises =
        command.find("supervise") != std::string::npos && command.find(folder) != std::string::npos;
    count += supervises || read_symlink(entry.path() / "cwd", gone) == folder ? 1 : 0;
  }
  return count;
}

void expect_ran_once(const LiveServer& server, int number, const ChaosJob& job) {
  await("a job to end", [&] { return server.job(job.id).is_over(); });
  const JobView view = server.job(job.id);
  EXPECT_EQ(view.exit_status, job.status) << "job " << job.id.value();
  // A start may be refused as its folder vanishes, and a gang is then rolled back, as it is if a node is
  // silent.
  for (int attempt = 1; attempt < view.attempts && job.pods == 1; ++attempt)
    EXPECT_EQ(server.contents(fmt::format("ran.{}.{}.0", number, attempt)), "") << "job " << job.id.value();
  for (int pod = 0; pod < job.pods; ++pod)
    EXPECT_EQ(server.contents(fmt::format("ran.{}.{}.{}", number, view.attempts, pod)),
              text_of(job.id) + "\n");
}

// Deletes what is in a folder, or leaves its files empty. Pods come and go meanwhile.
void damage(const Path& folder, bool deletes) {
  run_program(deletes ? Words{"find", folder, "-mindepth", "1", "-delete"}
                      : Words{"find", folder, "-type", "f", "-exec", "truncate", "-cs0", "{}", "+"});
}

// QUOIN_CHAOS_JOBS=1000 is the full run. Every mishap strikes while jobs still arrive.
TEST(Chaos, NoJobIsLostOrRunTwice) {
  const int count = chaos_setting("QUOIN_CHAOS_JOBS", 60);
  const int seed = chaos_setting("QUOIN_CHAOS_SEED", 1);
  Random random(seed);
  const WrongClock clock;
  HeadServer server({}, clock.variables());
  std::deque<CuttableLink> links;
  std::deque<LiveAgent> agents;
  for (int number = 0; number < kChaosAgents; ++number)
    agents.emplace_back(server, fmt::format("gpu{}", number), Words{"--emulate", "1x4"}, std::nullopt,
                        links.emplace_back(server.url()).url());

  auto submitted =
      std::async(std::launch::async, submit_through_chaos, std::cref(server), count, Random(~seed));

  int kills = 0;
  int cuts = 0;
  int steps = 0;
  int damaged = 0;
  while (submitted.wait_for(0s) != std::future_status::ready) {
    std::this_thread::sleep_for(random.between(50, 700) * 1ms);
    const int victim = random.between(0, kChaosAgents - 1);
    const int mishap = random.between(0, 9);
    const Duration outage = random.between(0, 300) * 1ms;
    if (random.chance(0.4)) {
      clock.set(random.between(-3, 3) * 2h);
      ++steps;
    }
    if (random.chance(0.4)) {
      damage(agents[victim].state() / (random.chance(0.8) ? "pods" : "logs"), random.chance(0.6));
      ++damaged;
    }
    if (mishap < 3) {
      server.end_with(SIGKILL);
      std::this_thread::sleep_for(outage);
      server.start();
    } else if (mishap < 8) {
      agents[victim].end_with(SIGKILL);
      std::this_thread::sleep_for(outage);
      agents[victim].start();
    } else {
      links[victim].set(mishap == 8 ? CuttableLink::Condition::cut : CuttableLink::Condition::stalled);
      std::this_thread::sleep_for(outage);
      links[victim].set(CuttableLink::Condition::whole);
    }
    ++(mishap < 8 ? kills : cuts);
  }

  const std::vector<ChaosJob> jobs = submitted.get();
  for (int number = 0; number < count; ++number) expect_ran_once(server, number, jobs[number]);
  const std::vector<JobView> all = server.client().jobs();
  EXPECT_EQ(all.size(), count);
  EXPECT_GT(std::min({kills, steps, damaged}), 0);
  EXPECT_FALSE(std::filesystem::exists(server.dir.path("two-owners")));
  await("every process to be gone", [&] { return processes_working_in(server.dir.root()) == 0; });
  fmt::print(
      "seed {}: {} jobs, {} kills, {} links cut or stalled, {} clock steps, {} folders damaged, {} started "
      "over\n",
      seed, count, kills, cuts, steps, damaged,
      std::ranges::count_if(all, [](const JobView& job) { return job.attempts > 1; }));
}

}  // namespace
}  // namespace quoin
