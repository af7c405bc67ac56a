#include <unistd.h>

#include <algorithm>
#include <memory>
#include <set>

#include "base/format.hpp"
#include "base/text.hpp"
#include "cli/client_options.hpp"
#include "cli/commands.hpp"
#include "cli/use_text.hpp"
#include "cli/watch.hpp"
#include "exec/account.hpp"
#include "exec/posix.hpp"
#include "report/table.hpp"

namespace quoin::cli {
namespace {

constexpr std::int64_t kEndedJobsShown = 20;

struct JobsOptions : ClientOptions {
  bool all = false;
  bool watch = false;
  bool mine = false;
  std::optional<std::string> user;
  std::optional<std::string> queue;
};

std::string job_title(const JobView& job) {
  constexpr std::size_t kWidest = 30;
  std::string title = job.name;
  if (title.empty()) {
    for (const std::string& word : job.command) title += (title.empty() ? "" : " ") + word;
  }
  std::ranges::replace(title, '\n', ' ');
  if (title.size() <= kWidest) return title;
  return std::string(first_bytes(title, kWidest - 3)) + "...";
}

// A share by memory is shown as its memory.
std::string job_gpus(const JobView& job) {
  const bool by_memory = job.gpu_memory && job.gpus == kSmallestShare * job.pods;
  return by_memory ? describe_bytes(*job.gpu_memory * job.pods) : format_gpus(job.gpus);
}

// How long it has waited, or how long its latest attempt has run.
std::string job_time(const JobView& job, Time now) {
  const std::optional<Time> since = job.state == JobState::waiting ? job.submitted : job.started;
  return since ? describe_span(std::max(job.ended.value_or(now) - *since, Duration(0))) : "-";
}

std::string job_start(const JobView& job, Time now) {
  if (job.state != JobState::waiting) return "";
  return job.expected_start ? describe_time_until(*job.expected_start, now) : "unknown";
}

std::string job_note(const JobView& job, Time now) {
  constexpr std::size_t kNodesNamed = 4;
  if (job.doubt) return job.reason + (job.reason.empty() ? "" : "; ") + "results in doubt";
  if (!job.reason.empty() || job.state != JobState::running) return job.reason;
  std::set<std::string> nodes;
  for (const PodPlace& place : job.places) nodes.insert(place.node);
  std::string note;
  for (const std::string& node : nodes) note += (note.empty() ? "on " : ", ") + node;
  if (nodes.size() > kNodesNamed) note = "on " + plural(std::ssize(nodes), "node");
  if (job.attempts > 1) note += fmt::format(" (attempt {})", job.attempts);
  const std::string activity = job.use ? describe_activity(*job.use, now) : "";
  return activity.empty() ? note : fmt::format("{}; {}", note, activity);
}

std::string job_table(const std::vector<JobView>& jobs, bool all) {
  Table table({{"ID", kRight},
               {"NAME"},
               {"USER"},
               {"QUEUE"},
               {"STATE"},
               {"PODS", kRight},
               {"GPUS", kRight},
               {"USED", kRight},
               {"TIME", kRight},
               {"STARTS"},
               {"NOTE"}});
  const std::int64_t hidden = all ? 0 : std::ranges::count_if(jobs, &JobView::is_over) - kEndedJobsShown;
  std::int64_t ended = 0;
  const Time now = wall_clock_now();
  for (const JobView& job : jobs) {
    if (job.is_over() && ++ended <= hidden) continue;
    table.add_row({std::to_string(job.id.value()),
                   job_title(job) + (job.array_index ? fmt::format(" [{}]", *job.array_index) : ""), job.user,
                   job.queue, job.lost ? "lost" : std::string(to_string(job.state)), std::to_string(job.pods),
                   job_gpus(job), describe_gpus_used(job.use), job_time(job, now), job_start(job, now),
                   job_note(job, now)});
  }
  if (hidden <= 0) return table.render();
  return fmt::format("{}--all also shows {} that ended.\n", table.render(), plural(hidden, "older job"));
}

int run_jobs(const JobsOptions& options) {
  if (options.mine && options.user) throw InputError("give --mine or --user, but not both");
  Client client(options.server);
  const std::optional<std::string> user = options.mine ? account_name(geteuid()) : options.user;
  return show_or_watch(options.watch, [&]() -> std::string {
    std::vector<JobView> jobs = client.jobs();
    const std::size_t left_out = std::erase_if(jobs, [&](const JobView& job) {
      return (user && job.user != user) || (options.queue && job.queue != options.queue);
    });
    if (options.json) return json_output(jobs);
    if (!jobs.empty()) return job_table(jobs, options.all);
    return left_out > 0 ? "No such jobs.\n"
                        : "No jobs yet. Try: quoin submit --gpus 1 -- printenv CUDA_VISIBLE_DEVICES\n";
  });
}

}  // namespace

Command jobs_command() {
  auto options = std::make_shared<JobsOptions>();
  return client_command("jobs", "List jobs, and why those that wait do", options, run_jobs,
                        {{"--all", "", "Show every job that has ended, as --json does", &options->all},
                         {"--user", "NAME", "Only this user's jobs", &options->user},
                         {"--mine", "", "Only your own", &options->mine},
                         {"--queue", "NAME", "Only this queue's", &options->queue},
                         watch_argument(options->watch),
                         options->json_argument()});
}

}  // namespace quoin::cli
