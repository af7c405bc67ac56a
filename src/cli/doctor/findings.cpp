#include "cli/doctor/findings.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "codec/codec.hpp"
#include "report/json_text.hpp"
#include "report/table.hpp"

namespace quoin::cli::inline doctor {
namespace {

std::string checkup_state_name(CheckupState state) {
  return std::string(kCheckupStateNames.at(static_cast<std::size_t>(state)));
}

struct CheckupLine {
  CheckupFinding finding;
  std::string gpus;
};

std::vector<CheckupLine> checkup_lines(const Checkup& checkup) {
  std::vector<CheckupLine> lines;
  for (const CheckupFinding& finding : checkup) {
    const auto same = std::ranges::find_if(lines, [&](const CheckupLine& line) {
      const CheckupFinding& other = line.finding;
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

bool has_fault(const Checkup& checkup) {
  return std::ranges::count(checkup, CheckupState::fault, &CheckupFinding::state) > 0;
}

std::string checkup_text(const Checkup& checkup) {
  Table table({{"CHECK"}, {"GPU"}, {"RESULT"}, {"DETAIL"}});
  std::string mends;
  for (const auto& [finding, gpus] : checkup_lines(checkup)) {
    table.add_row({finding.check, gpus, checkup_state_name(finding.state), finding.detail});
    if (finding.mend.empty()) continue;
    mends += fmt::format("  {}{}: {}\n", finding.check, finding.gpu ? ", GPU " + gpus : "",
                         printable(finding.mend));
  }
  return fmt::format("{}{}{}\n{}\n", table.render(), mends.empty() ? "" : "\nTo mend:\n", mends,
                     has_fault(checkup) ? "A fault was found." : "No fault found. GPUs can be scheduled.");
}

std::string checkup_json(const Checkup& checkup) {
  json::array findings;
  for (const CheckupFinding& finding : checkup) {
    findings.push_back(json::object{{"check", encode(finding.check)},
                                    {"gpu", encode(finding.gpu)},
                                    {"result", encode(checkup_state_name(finding.state))},
                                    {"detail", encode(finding.detail)},
                                    {"mend", encode(finding.mend)}});
  }
  return json_text(json::object{{"fault", has_fault(checkup)}, {"findings", std::move(findings)}});
}

}  // namespace quoin::cli::inline doctor
