#include <memory>

#include "cli/client_options.hpp"
#include "cli/commands.hpp"
#include "codec/codec.hpp"
#include "report/json_text.hpp"

namespace quoin {
namespace {

struct CancelOptions : ClientOptions {
  std::string id;
};

std::string_view outcome_of_cancel(const JobView& job) {
  if (!job.is_over()) return "is stopping; it holds its GPUs until its processes are gone";
  if (job.state == JobState::cancelled) return "is cancelled";
  return job.state == JobState::finished ? "had already finished" : "had already failed";
}

int run_cancel(const CancelOptions& options) {
  const JobId id = read_job_id(options.id);
  const JobView job = Client(options.server).cancel(id);
  fmt::print("{}", options.json ? json_text(encode(job))
                                : fmt::format("job {} {}\n", id.value(), outcome_of_cancel(job)));
  return 0;
}

}  // namespace

Command cancel_command() {
  auto options = std::make_shared<CancelOptions>();
  return {.name = "cancel",
          .summary = "End a job, whether it waits or runs",
          .arguments = {job_id_argument(options->id), options->json_argument(), options->server_argument(),
                        options->token_argument()},
          .run = [options] { return run_cancel(*options); }};
}

}  // namespace quoin
