#include "workload/slurm/sacct.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "workload/slurm/sacct_history.hpp"
#include "workload/slurm/sacct_readers.hpp"

namespace quoin::inline workload::inline slurm {
namespace {

constexpr std::int64_t kMostLinesAboveExport = 30;

bool is_sacct_row(std::string_view line) {
  return line.find("cpu=") != std::string_view::npos && line.find(",node=") != std::string_view::npos;
}

}  // namespace

std::string with_sacct_advice(std::string_view cause) {
  return fmt::format(
      "{}. Export the history with:\n"
      "  TZ=UTC SLURM_TIME_FORMAT=%s sacct -a -X -D -P --noconvert -S YYYY-MM-DD -E now -o "
      "JobID,User,Account,Partition,QOS,State,Submit,Eligible,Start,End,ElapsedRaw,Timelimit,NodeList,"
      "ReqTRES,AllocTRES",
      cause);
}

std::optional<Trace> read_if_sacct(const std::string& path, Lookahead& text, const TraceOptions& options) {
  SacctLines lines(path, text.head().substr(0, kSacctLookahead));
  bool synthetic = false;
  bool in_command = false;  // The lines of a pasted command list the same fields as a header does.
  bool may_be_below_header = false;
  std::size_t skipped = 0;
  for (; lines.number() < kMostLinesAboveExport && lines.next(); skipped = lines.offset()) {
    const std::string_view line = trim(lines.text());
    if (line.empty()) continue;
    const bool is_json = line.starts_with('{') && !may_be_below_header;
    if (!is_json && (in_command || line.starts_with('#') || line.find("sacct ") != std::string_view::npos)) {
      synthetic = synthetic || (line.starts_with('#') && says_synthetic(line));
      in_command = line.ends_with('\\');
      continue;
    }
    const std::optional<SacctHeader> header = is_json ? std::nullopt : recognise_sacct_header(line);
    if (is_json || (header && (header->has_resources() || options.column_sources.empty()))) {
      SacctHistory history(options);
      if (is_json) {
        read_sacct_json(path, text, skipped, history);
      } else {
        read_sacct_table(path, text, lines.number(), *header, history);
      }
      Trace trace = or_input_error(std::move(history).to_trace(), path);
      trace.synthetic = synthetic;
      return trace;
    }
    if (!may_be_below_header && is_sacct_row(line))
      lines.fail(with_sacct_advice("this looks like sacct's output, but it has no header line"));
    may_be_below_header = may_be_below_header || line.find_first_of(",;|\t") != std::string_view::npos;
  }
  return std::nullopt;
}

}  // namespace quoin::inline workload::inline slurm
