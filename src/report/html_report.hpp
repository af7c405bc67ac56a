#pragma once

#include <ostream>

#include "report/comparison.hpp"

namespace quoin::inline report {

struct ReportOptions {
  bool anonymize = false;  // Hide the names of users, queues, nodes and the file.
};

// What --report holds: one page that needs no other file. Equal comparisons give equal bytes.
void write_html_report(std::ostream& out, const Comparison& comparison, const ReportOptions& options);

}  // namespace quoin::inline report
