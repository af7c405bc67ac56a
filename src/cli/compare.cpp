#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/format.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/own_files.hpp"
#include "cli/replay_plans.hpp"
#include "config/policy.hpp"
#include "report/html_report.hpp"
#include "report/json_text.hpp"
#include "report/replay_summary.hpp"
#include "sim/recorded.hpp"

namespace quoin::cli {
namespace {

constexpr std::array kCapabilities = {"usage", "gang", "coschedule", "preemption", "health"};
constexpr std::array kSiteSchedulers = {"fifo", "backfill", "stock"};
constexpr const char* kRecordedName = "actual";

struct CompareFlags {
  ReplayFlags input;
  std::vector<std::string> policies;
  std::vector<std::string> variants;
  bool ladder = false;
};

std::vector<ReplayPlan> ladder_of(const ReplayInput& input) {
  std::vector<ReplayPlan> rungs = {replay_plan_for(input, "stock"), replay_plan_for(input, "quoin")};
  for (const std::string capability : kCapabilities) {
    ReplayPlan& rung = rungs.emplace_back(replay_plan_for(input, "quoin"));
    rung.name = "no-" + capability;
    apply_assignments(rung.cluster.rules.settings, {capability + "=off"});
  }
  return rungs;
}

std::string describe_ladder(const Settings& settings) {
  std::string changed;
  if (settings.usage == Settings().usage) changed = " usage=observe";
  for (const auto& [key, value] : settings_to_fields(settings)) changed += fmt::format(" {}={}", key, value);
  return fmt::format("quoin is the whole pipeline, with{}. Each no-NAME is the same with NAME=off.", changed);
}

std::vector<ReplayPlan> chosen_replays(const CompareFlags& flags, const ReplayInput& input) {
  std::vector<std::string> policies = flags.policies;
  if (policies.empty() && !flags.ladder) {
    policies = {"fifo", "backfill", "stock", "quoin"};
    if (!sim::has_recorded_runs(input.trace)) std::erase(policies, "backfill");
    if (!flags.variants.empty()) policies = {"quoin"};
  }
  std::vector<ReplayPlan> plans = flags.ladder ? ladder_of(input) : std::vector<ReplayPlan>();
  for (const std::string& policy : policies) plans.push_back(replay_plan_for(input, policy));
  for (const std::string& variant : flags.variants) {
    ReplayPlan plan = variant_replay_plan(input, variant);
    if (plan.name == kRecordedName || std::ranges::count(preset_names(), plan.name) > 0 ||
        std::ranges::count(plans, plan.name, &ReplayPlan::name) > 0)
      throw InputError(fmt::format("--variant: the name {} is taken", in_quotes(plan.name)));
    plans.push_back(std::move(plan));
  }
  return plans;
}

// What really happened goes first. If no baseline was asked for, the one nearest to it is added.
void run_with_recorded(Comparison& comparison, const ReplayInput& input, std::vector<ReplayPlan> plans,
                       Histories histories) {
  const bool adds_baseline = std::ranges::count(plans, ComparisonRole::baseline, &ReplayPlan::role) == 0;
  if (adds_baseline) {
    auto at = plans.begin();
    for (const char* policy : kSiteSchedulers) at = plans.insert(at, replay_plan_for(input, policy)) + 1;
  }
  plans.insert(plans.begin(), {kRecordedName, ComparisonRole::recorded, input.cluster});
  comparison.runs = run_planned_replays(input, plans, histories);
  comparison.fidelity = fidelity_of(comparison.runs);
  if (!adds_baseline || !comparison.fidelity) return;
  std::erase_if(comparison.runs, [&](const PolicyRun& one) {
    return one.role == ComparisonRole::baseline && one.policy != comparison.fidelity->baseline;
  });
}

int run_compare(const CompareFlags& flags) {
  std::vector<std::string> inputs = flags.input.files();
  for (const std::string& variant : flags.variants) inputs.push_back(variant.substr(variant.find('=') + 1));
  refuse_to_overwrite(inputs, {{"--report", flags.input.report}});
  ReplayInput input = load_replay_input(flags.input, flags.policies,
                                        flags.ladder ? Settings{.usage = UsageMode::reclaim} : Settings());
  if (flags.ladder) input.trace.notes.push_back(describe_ladder(input.cluster.rules.settings));
  std::vector<ReplayPlan> plans = chosen_replays(flags, input);

  Comparison comparison = empty_comparison(flags.input, input);
  std::optional<OutputFile> report = flags.input.open_report();
  const Histories histories = report ? Histories::kept : Histories::dropped;
  if (sim::has_recorded_runs(input.trace)) {
    run_with_recorded(comparison, input, std::move(plans), histories);
  } else {
    comparison.runs = run_planned_replays(input, plans, histories);
  }
  if (report) write_html_report(report->stream(), comparison, {.anonymize = flags.input.anonymize});
  if (report) report->commit();
  return print_output(flags.input.json ? json_text(comparison_json(comparison)) : render_results(comparison));
}

}  // namespace

Command compare_command() {
  const auto flags = std::make_shared<CompareFlags>();
  std::vector<Argument> arguments = flags->input.arguments();
  arguments.push_back({"--policy", "NAME",
                       fmt::format("One of {}; may be repeated", fmt::join(preset_names(), ", ")),
                       &flags->policies});
  arguments.push_back(
      {"--variant", "NAME=FILE",
       "Quoin with this file's nodes, queues or policy in place of the cluster's; may be repeated",
       &flags->variants});
  arguments.push_back({"--ladder", "",
                       "Show stock, the whole pipeline, and the pipeline without each capability",
                       &flags->ladder});
  return {"compare", "Replay a job history under several policies, side by side", std::move(arguments),
          [flags] { return run_compare(*flags); }};
}

}  // namespace quoin::cli
