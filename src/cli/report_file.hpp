#pragma once

#include <optional>

#include "base/output_file.hpp"
#include "cli/replay_input.hpp"
#include "report/comparison.hpp"

namespace quoin::cli {

// The page that --report asks for, if it does. It is opened at once, so that a bad path costs no replay.
class ReportFile {
 public:
  explicit ReportFile(const ReplayFlags& flags);

  [[nodiscard]] bool is_wanted() const { return file_.has_value(); }
  void write(const Comparison& comparison);

 private:
  std::optional<OutputFile> file_;
  bool anonymize_;
};

}  // namespace quoin::cli
