#include "bench/histories.hpp"

#include <algorithm>
#include <cmath>

#include "bench/bench.hpp"
#include "workload/csv_reader.hpp"

namespace quoin {
namespace {

constexpr PublicHistory argonne(PublicHistory history) {
  history.node_gpus = 1;
  history.duration = "run_time";
  history.size = "node_num";
  history.user = "user";
  history.time_limit = "wall_time";
  return history;
}

constexpr PublicHistory itp(PublicHistory history) {
  history.submit = "submission_time";
  history.duration = "duration";
  history.size = "num_gpu";
  return history;
}

constexpr std::array kHistories = {
    PublicHistory{.name = "vcvGl",
                  .file = kHeliosSlice,
                  .nodes = {20, 24},
                  .duration = "duration_s",
                  .size = "num_chips",
                  .user = "user",
                  .tenant = "tenant",
                  .submits_a_second = 1e6},
    PublicHistory{.name = "Helios",
                  .file = kHelios,
                  .nodes = {80, 96},
                  .chose_constants = true,
                  .submit = "arrival_s",
                  .duration = "service_sec",
                  .size = "gpu_count"},
    PublicHistory{
        .name = "Philly", .file = kPhilly, .nodes = {280, 300}, .duration = "run_time", .size = "gpu_num"},
    argonne({.name = "ThetaGPU", .file = kThetaGpu, .nodes = {21, 24}}),
    argonne({.name = "Mira",
             .file = "traces/mira/data_mira.csv.gz",
             .nodes = {96, 104},
             .chose_constants = true,
             .size_a_gpu = 512}),
    itp({.name = "ITP 03",
         .file = "traces/itp/cluster03.csv.gz",
         .nodes = {32, 40},
         .chose_constants = true}),
    itp({.name = "ITP 07", .file = "traces/itp/cluster07.csv.gz", .nodes = {42, 48}}),
    itp({.name = "ITP 08",
         .file = "traces/itp/cluster08.csv.gz",
         .nodes = {12, 16},
         .chose_constants = true}),
};

Duration span_of(double seconds) {
  return std::chrono::round<Duration>(std::chrono::duration<double>(seconds));
}

}  // namespace

std::span<const PublicHistory> public_histories() { return kHistories; }

Trace read_history(const PublicHistory& history) {
  CsvReader csv(public_data(std::string(history.file)),
                [&](std::string_view name) { return name == history.size; });
  const auto text = [&](std::string_view column) {
    return std::string(csv.cells().at(std::ranges::find(csv.header(), column) - csv.header().begin()));
  };
  const auto number = [&](std::string_view column) { return std::stod(text(column)); };

  Trace trace;
  while (csv.next_row()) {
    if (!history.tenant.empty() && text(history.tenant) != history.name) continue;
    if (number(history.size) < history.size_a_gpu || number(history.duration) <= 0) continue;

    const auto gpus = static_cast<int>(std::ceil(number(history.size) / history.size_a_gpu));
    const int pods = (gpus + history.node_gpus - 1) / history.node_gpus;
    JobRequest request{.groups = {{{.gpus = whole_gpus(std::min(gpus, history.node_gpus))}, pods, pods}}};
    if (!history.user.empty()) request.user = text(history.user);
    if (!history.time_limit.empty()) request.time_limit = span_of(number(history.time_limit));
    trace.jobs.push_back({.id = std::to_string(trace.jobs.size()),
                          .submit = Time(span_of(number(history.submit) / history.submits_a_second)),
                          .request = std::make_shared<const JobRequest>(std::move(request)),
                          .behaviour = {.duration = span_of(number(history.duration))}});
  }

  sort_by_submit(trace.jobs);
  const Duration first = trace.jobs.front().submit.time_since_epoch();
  for (TraceJob& job : trace.jobs) job.submit -= first;
  return trace;
}

}  // namespace quoin
