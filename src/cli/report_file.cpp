#include "cli/report_file.hpp"

#include "base/error.hpp"
#include "report/html_report.hpp"

namespace quoin::cli {

ReportFile::ReportFile(const ReplayFlags& flags) : anonymize_(flags.anonymize) {
  if (flags.anonymize && !flags.report)
    throw InputError("--anonymize: it hides names in --report, so give that too");
  if (flags.report) file_.emplace(*flags.report);
}

void ReportFile::write(const Comparison& comparison) {
  if (!file_) return;
  write_html_report(file_->stream(), comparison, {.anonymize = anonymize_});
  file_->commit();
}

}  // namespace quoin::cli
