#include <cstdio>
#include <memory>

#include "base/format.hpp"
#include "cli/client_options.hpp"
#include "cli/commands.hpp"

namespace quoin::cli {
namespace {

struct WaitOptions : ClientOptions {
  std::string id;
  bool array = false;
};

int wait_for_array(Client& client, JobId id, const WaitOptions& options) {
  ArrayView array = client.array(id);
  if (!array.exit_status) poll_server([&] { return (array = client.array(id)).exit_status.has_value(); });

  if (options.json) fmt::print("{}", json_output(array));
  if (array.unfinished > 0) {
    fmt::print(stderr, "array {}: {} of its {} did not finish\n", id.value(), *array.unfinished,
               plural(array.size, "task"));
  }
  return *array.exit_status;
}

int run_wait(const WaitOptions& options) {
  const JobId id = read_job_id(options.id);
  Client client(options.server);
  if (options.array) return wait_for_array(client, id, options);
  JobView job = client.job(id);
  if (!job.is_over()) poll_server([&] { return (job = client.job(id)).is_over(); });

  if (options.json) fmt::print("{}", json_output(job));
  if (job.state == JobState::cancelled)
    fmt::print(stderr, "job {} was cancelled{}{}\n", id.value(), job.reason.empty() ? "" : ": ",
               printable(job.reason));
  if (job.state == JobState::failed)
    fmt::print(stderr, "job {} failed: {}\n", id.value(), printable(job.reason));
  return job.exit_status.value_or(1);
}

}  // namespace

Command wait_command() {
  auto options = std::make_shared<WaitOptions>();
  return client_command("wait", "Wait for a job to end, and exit with its status", options, run_wait,
                        {job_id_argument(options->id),
                         {"--array", "", "The id names an array: wait for all its tasks", &options->array},
                         options->json_argument()});
}

}  // namespace quoin::cli
