#include "workload/behaviour_fields.hpp"

#include <array>

#include "config/spelling.hpp"

namespace quoin::inline workload {
namespace {

struct ShareSpelling {
  static Result<double> read(std::string_view text) { return parse_number(text, 0, 1); }
  static std::string write(double share) { return fmt::format("{}", share); }
};

struct PhasesSpelling {
  static Result<UsagePhase> read_phase(std::string_view text) {
    const std::size_t colon = text.rfind(':');
    if (colon == std::string_view::npos)
      return failure("{} is not SECONDS:LEVEL, such as 600:1", in_quotes(text));
    const Result<Duration> length = parse_positive_span(text.substr(0, colon));
    if (!length) return tl::unexpected(length.error());
    const Result<MilliGpus> level = parse_gpus(text.substr(colon + 1));
    if (!level || *level > kOneGpu) return failure("the level in {} is not from 0 to 1", in_quotes(text));
    return UsagePhase{*length, *level};
  }

  static Result<std::vector<UsagePhase>> read(std::string_view text) {
    std::vector<UsagePhase> phases;
    for (const std::string_view part : split_list(text, " \t\n")) {
      const Result<UsagePhase> phase = read_phase(part);
      if (!phase) return tl::unexpected(phase.error());
      phases.push_back(*phase);
    }
    return phases;
  }

  static std::string write(const std::vector<UsagePhase>& phases) {
    std::string text;
    for (const UsagePhase& phase : phases) {
      text += fmt::format("{}{}:{}", text.empty() ? "" : " ", format_seconds(phase.length),
                          format_gpus(phase.level));
    }
    return text;
  }
};

constexpr std::array kBehaviourFields = {
    BehaviourField::of<&Behaviour::usage, PhasesSpelling>("usage"),
    BehaviourField::of<&Behaviour::gpu_memory_used, spelling::Size>("gpu_memory_used"),
    BehaviourField::of<&Behaviour::comm, ShareSpelling>("comm"),
    BehaviourField::of<&Behaviour::startup, spelling::Span<parse_span>>("startup"),
    BehaviourField::of<&Behaviour::stop_time, spelling::Span<parse_span>>("stop_time"),
};

}  // namespace

std::span<const BehaviourField> behaviour_fields() { return kBehaviourFields; }

}  // namespace quoin::inline workload
