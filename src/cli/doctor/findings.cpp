#include "cli/doctor/findings.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "codec/codec.hpp"
#include "report/json_text.hpp"
#include "report/table.hpp"

namespace quoin::cli::inline doctor {
namespace {

std::string status_name(CheckStatus state) {
  return std::string(kStatusNames.at(static_cast<std::size_t>(state)));
}

struct Line {
  CheckResult finding;
  std::string gpus;
};

std::vector<Line> lines_of(const CheckResults& results) {
  std::vector<Line> lines;
  for (const CheckResult& finding : results) {
    const auto same = std::ranges::find_if(lines, [&](const Line& line) {
      const CheckResult& other = line.finding;
      return other.check == finding.check && other.state == finding.state && other.detail == finding.detail &&
             other.gpu.has_value() == finding.gpu.has_value();
    });
    if (same == lines.end()) {
      lines.push_back({finding, finding.gpu ? std::to_string(*finding.gpu) : "-"});
    } else if (finding.gpu) {
      same->gpus += fmt::format(",{}", *finding.gpu);
    }
  }
  return lines;
}

}  // namespace

bool has_fault(const CheckResults& results) {
  return std::ranges::count(results, CheckStatus::fault, &CheckResult::state) > 0;
}

std::string results_text(const CheckResults& results) {
  Table table({{"CHECK"}, {"GPU"}, {"RESULT"}, {"DETAIL"}});
  std::string mends;
  for (const auto& [finding, gpus] : lines_of(results)) {
    table.add_row({finding.check, gpus, status_name(finding.state), finding.detail});
    if (finding.mend.empty()) continue;
    mends += fmt::format("  {}{}: {}\n", finding.check, finding.gpu ? ", GPU " + gpus : "",
                         printable(finding.mend));
  }
  return fmt::format("{}{}{}\n{}\n", table.render(), mends.empty() ? "" : "\nTo mend:\n", mends,
                     has_fault(results) ? "A fault was found." : "No fault found. GPUs can be scheduled.");
}

std::string results_json(const CheckResults& results) {
  json::array findings;
  for (const CheckResult& finding : results) {
    findings.push_back(json::object{{"check", encode(finding.check)},
                                    {"gpu", encode(finding.gpu)},
                                    {"result", encode(status_name(finding.state))},
                                    {"detail", encode(finding.detail)},
                                    {"mend", encode(finding.mend)}});
  }
  return json_text(json::object{{"fault", has_fault(results)}, {"findings", std::move(findings)}});
}

}  // namespace quoin::cli::inline doctor
