#include <algorithm>
#include <cstdio>
#include <memory>
#include <utility>

#include "base/format.hpp"
#include "base/parse.hpp"
#include "cli/client_options.hpp"
#include "cli/commands.hpp"

namespace quoin::cli {
namespace {

struct LogsOptions : ClientOptions {
  std::string id;
  std::optional<std::string> pod;
  bool follow = false;
};

// Copies one pod's log to standard output. With a label it prints only whole lines, so pods can interleave.
class LogPrinter {
 public:
  LogPrinter(JobId job, int pod, bool labelled)
      : query_{.key = {.job = job, .attempt = 1, .pod = pod}},
        label_(labelled ? fmt::format("[pod {}] ", pod) : "") {}

  // Each attempt has a log of its own, on the node where it ran.
  void print_news(Client& client, const JobView& job) {
    while (query_.key.attempt < job.attempts) {
      print_rest_of_attempt(client);
      out_of_reach_ = false;
      ++query_.key.attempt;
      query_.offset = 0;
    }
    if (!job.lost) print_rest_of_attempt(client);
  }

  [[nodiscard]] bool is_out_of_reach() const { return out_of_reach_; }

  void finish() {
    if (!unprinted_.empty()) unprinted_ += '\n';
    print_ready_part();
  }

 private:
  // A silent node may return, and must not hide the logs of other pods and attempts meanwhile.
  std::string next_chunk(Client& client) {
    try {
      std::string chunk = client.read_log(query_);
      out_of_reach_ = false;
      return chunk;
    } catch (const InputError& refusal) {
      if (!std::exchange(out_of_reach_, true))
        fmt::print(stderr, "quoin: {}attempt {}: {}\n", label_, query_.key.attempt, refusal.what());
      return "";
    }
  }

  void print_rest_of_attempt(Client& client) {
    for (std::string chunk; !(chunk = next_chunk(client)).empty();) {
      query_.offset += chunk.size();
      unprinted_ += chunk;
      print_ready_part();
    }
  }

  void print_ready_part() {
    std::string_view rest = unprinted_;
    while (!rest.empty()) {
      const std::size_t last = label_.empty() ? rest.size() - 1 : rest.find('\n');
      if (last == std::string_view::npos) break;
      std::fputs(label_.c_str(), stdout);
      std::fwrite(rest.data(), 1, last + 1, stdout);
      rest.remove_prefix(last + 1);
    }
    unprinted_.erase(0, unprinted_.size() - rest.size());
    if (std::fflush(stdout) != 0) throw std::runtime_error("cannot write to standard output");
  }

  LogQuery query_;
  std::string label_;
  std::string unprinted_;
  bool out_of_reach_ = false;
};

int run_logs(const LogsOptions& options) {
  const JobId id = read_job_id(options.id);
  Client client(options.server);
  const JobView job = client.job(id);
  std::vector<LogPrinter> printers;
  if (options.pod) {
    const std::int64_t pod = or_input_error(parse_integer(*options.pod, 0, job.pods - 1), "--pod");
    printers.emplace_back(id, static_cast<int>(pod), false);
  } else {
    for (int pod = 0; pod < job.pods; ++pod) printers.emplace_back(id, pod, job.pods > 1);
  }
  if (job.lost) fmt::print(stderr, "job {} is lost: {}\n", id.value(), printable(job.reason));
  if (job.attempts == 0 && !options.follow) fmt::print(stderr, "job {} has not started\n", id.value());

  poll_server([&] {
    const JobView latest = client.job(id);  // Asked first, so no line is missed.
    const bool last_round = !options.follow || latest.is_over();
    for (LogPrinter& printer : printers) {
      printer.print_news(client, latest);
      if (last_round) printer.finish();
    }
    return last_round;
  });
  return std::ranges::any_of(printers, &LogPrinter::is_out_of_reach) ? 1 : 0;
}

}  // namespace

Command logs_command() {
  auto options = std::make_shared<LogsOptions>();
  return client_command("logs", "Print what a job's pods wrote", options, run_logs,
                        {job_id_argument(options->id),
                         {"--pod", "N", "Only this pod, from 0, exactly as it wrote it", &options->pod},
                         {"-f,--follow", "", "Keep printing until the job is over", &options->follow}});
}

}  // namespace quoin::cli
