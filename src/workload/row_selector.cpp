#include "workload/row_selector.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/suggest.hpp"
#include "base/text.hpp"

namespace quoin::inline workload {

RowSelector::RowSelector(const TraceSelection& selection, std::span<const std::string> columns)
    : filters_{{"queue", selection.queues, JobRequest().queue}, {"user", selection.users}},
      from_(selection.from.value_or(Time())),
      to_(selection.to.value_or(kNever)) {
  std::erase_if(filters_, [](const NameFilter& filter) { return filter.wanted.empty(); });
  for (NameFilter& filter : filters_)
    filter.cell = std::ranges::find(columns, filter.column) - columns.begin();
}

bool RowSelector::keeps(std::span<const std::string_view> cells, Time submit) {
  ++rows_;
  bool named = true;
  for (NameFilter& filter : filters_) {
    std::string_view name = filter.cell < cells.size() ? trim(cells[filter.cell]) : "";
    if (name.empty()) name = filter.if_blank;
    if (!name.empty() && !filter.seen.contains(name)) filter.seen.emplace(name);
    named = named && std::ranges::count(filter.wanted, name) > 0;
  }
  if (!named) return false;
  ++named_;
  earliest_ = std::min(earliest_, submit);
  latest_ = std::max(latest_, submit);
  if (submit < from_ || submit >= to_) return false;
  ++kept_;
  return true;
}

Result<void> RowSelector::finish(std::vector<std::string>& notes) const {
  for (const NameFilter& filter : filters_) {
    for (const std::string& name : filter.wanted) {
      if (filter.seen.contains(name)) continue;
      const std::vector<std::string_view> seen(filter.seen.begin(), filter.seen.end());
      return failure("no job has the {} {}; the trace has {}", filter.column, in_quotes(name),
                     seen.empty() ? fmt::format("no {}s", filter.column) : list_names(seen));
    }
  }
  if (named_ == 0) return failure("none of the selected users has a job in a selected queue");
  if (kept_ == 0) {
    return failure("no job was submitted in the selected dates; submit times run from {} to {}",
                   describe_time(earliest_), describe_time(latest_));
  }
  if (kept_ < rows_)
    notes.push_back(
        fmt::format("The selection keeps {} of {}.", describe_count(kept_), plural(rows_, "job")));
  return {};
}

}  // namespace quoin::inline workload
