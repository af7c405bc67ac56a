#include <algorithm>
#include <limits>

#include "base/format.hpp"
#include "base/parse.hpp"
#include "workload/layout.hpp"

namespace quoin::inline workload {
namespace {

struct PublicColumn {
  std::string_view theirs;
  std::string_view ours;  // Empty: it only identifies the format.
  ColumnSource::Convert convert;
};

// A file is in this format if its header has all of these columns.
struct PublicFormat {
  std::string_view name;
  std::vector<PublicColumn> columns;
  std::vector<std::string> notes;
};

Result<std::string> from_microseconds(std::string_view cell) {
  return parse_integer(cell, 0, std::numeric_limits<std::int64_t>::max() / 2).map([](std::int64_t count) {
    return format_seconds(std::chrono::ceil<Duration>(std::chrono::microseconds(count)));
  });
}

// Users are numbers written as floats, and zero stands for one that is not known.
Result<std::string> from_numbered_user(std::string_view cell) {
  if (cell.ends_with(".0")) cell.remove_suffix(2);
  return std::string(cell == "0" ? "" : cell);
}

PublicFormat helios() {
  return {
      "Helios",
      {{"job_id", "id"}, {"arrival_s", "submit"}, {"service_sec", "duration"}, {"gpu_count", "total_gpus"}},
      {"This conversion of Helios cuts durations at 48 hours, so its load is below the real cluster's.",
       "The trace has no users, queues or time limits."}};
}

PublicFormat helios_slice() {
  return {"Helios slice",
          {{"job_id", "id"},
           {"user", "user"},
           {"tenant", "queue"},
           {"submit_time", "submit", from_microseconds},
           {"num_chips", "total_gpus"},
           {"duration_s", "duration"}},
          {"Each tenant (a virtual cluster) is a queue, and submit_time counts microseconds.",
           "walltime_limit_s is not read: it equals the true duration, and would reveal the future."}};
}

PublicFormat theta_gpu(int gpus_per_node) {
  const auto whole_node = [=](std::string_view) -> Result<std::string> {
    return std::to_string(gpus_per_node);
  };
  return {
      "ThetaGPU",
      {{"job", "id"},
       {"user", "user", from_numbered_user},
       {"submit_time", "submit"},
       {"run_time", "duration"},
       {"wall_time", "time_limit"},
       {"wait_time", "wait"},
       {"gpu_num", "pods"},
       {"node_num", "gpus", whole_node}},
      {fmt::format("gpu_num counts nodes, so each is a pod of {}. Some one-node jobs probably shared theirs.",
                   plural(gpus_per_node, "GPU")),
       "wall_time is the time limit. A job that overran it runs for its recorded time.",
       "User 0.0 is read as unknown. Projects, mostly unknown too, are not read.",
       "The published file has two jobs about 100 days before the rest, which lower utilization unless "
       "dates are selected."}};
}

PublicFormat philly() {
  return {"Philly",
          {{"", "id"},
           {"submit_time", "submit"},
           {"run_time", "duration"},
           {"gpu_num", "total_gpus"},
           {"wait_time"}},
          {"wait_time is not read: its origin is undocumented, and it is mostly 0.",
           "The trace has no users, queues or time limits, and a row may be one attempt of a job.",
           "The published file's first 45 days are nearly empty, which lowers utilization unless dates are "
           "selected."}};
}

std::optional<Layout> match_format(const PublicFormat& format, std::span<const std::string> names) {
  Layout layout{.format = std::string(format.name), .notes = format.notes};
  for (const PublicColumn& column : format.columns) {
    const std::size_t cell = std::ranges::find(names, column.theirs) - names.begin();
    if (cell == names.size()) return std::nullopt;
    if (!column.ours.empty()) layout.sources.push_back({std::string(column.ours), cell, column.convert});
  }
  return layout;
}

}  // namespace

std::optional<Layout> public_layout(std::span<const std::string> names, int gpus_per_node) {
  // ThetaGPU comes before Philly, because it has all of Philly's columns.
  for (const PublicFormat& format : {helios(), helios_slice(), theta_gpu(gpus_per_node), philly()}) {
    if (std::optional<Layout> layout = match_format(format, names)) return layout;
  }
  return std::nullopt;
}

}  // namespace quoin::inline workload
