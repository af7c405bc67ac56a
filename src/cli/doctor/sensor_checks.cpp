#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "agent/machine.hpp"
#include "agent/process_table.hpp"
#include "base/format.hpp"
#include "cli/doctor/attempt.hpp"
#include "cli/doctor/checks.hpp"
#include "exec/posix.hpp"
#include "gpu/conditions.hpp"
#include "gpu/nvml_card.hpp"

namespace quoin::cli::inline doctor {
namespace {

constexpr Duration kBetweenTwoReadings = 200ms;  // GPM tells of the span between two.
constexpr const char* kMendSickCard =
    "look for Xids in the kernel log; stop Quoin here and reset the card, or reboot; until then, use "
    "--exclude-gpus";

struct CardTrial {
  CardReading reading;
  bool sends_xids = false;
};

Result<CardTrial> try_card(const Gpu& gpu) {
  return nvml::Library::open(nvml::kLibraryFile)
      .map([&](const std::shared_ptr<const nvml::Library>& library) {
        NvmlCard card(library, gpu, kBetweenTwoReadings);
        const Time start = reading_time();
        card.poll(start);
        std::this_thread::sleep_for(kBetweenTwoReadings);
        return CardTrial{.reading = card.poll(start + kBetweenTwoReadings).readings.at(0),
                         .sends_xids = card.sends_xids()};
      });
}

CheckResults sensors_offered(const CardReading& reading) {
  const GpuCondition& condition = reading.condition;
  std::map<CheckStatus, std::vector<std::string_view>> names;
  const auto note = [&](std::string_view name, const auto& value) {
    names[value ? CheckStatus::ok : CheckStatus::unsupported].push_back(name);
  };
  note("utilization", reading.utilization);
  note("memory", reading.memory_used);
  note("power", reading.watts);
  note("energy", reading.energy_millijoules);
  note("clock", reading.sm_megahertz);
  note("temperature", reading.celsius);
  note("throttling", condition.throttle_reasons);
  note("ECC", condition.uncorrected_ecc_errors);
  note("row remapping", condition.remap_pending);
  CheckResults results;
  for (const auto& [state, list] : names)
    results.push_back({"sensors", state, fmt::to_string(fmt::join(list, ", "))});
  return results;
}

CheckResult use_by_process(const CardReading& reading) {
  const auto finding = [](CheckStatus state, const char* detail) {
    return CheckResult{"use by process", state, detail};
  };
  if (!reading.processes)
    return finding(CheckStatus::unsupported, "processes are not listed, so it is never lent");
  if (reading.processes->empty()) return finding(CheckStatus::ok, "processes are listed, and none runs");
  const bool measured = std::ranges::any_of(
      *reading.processes, [](const GpuProcess& process) { return process.utilization.has_value(); });
  return measured ? finding(CheckStatus::ok, "processes are listed, with their use")
                  : finding(CheckStatus::unsupported, "processes are listed, but not their use");
}

const char* mend_for(const CheckFinding& fault) {
  if (fault.check == "throttling") return "check its cooling and power supply";
  if (fault.check == "fabric")
    return "see `systemctl status nvidia-fabricmanager`; its version must be the driver's";
  return fault.check == "inforom" ? "ask the card's vendor to flash its InfoROM" : kMendSickCard;
}

CheckResults card_condition(const GpuCondition& condition) {
  CheckResults results;
  for (const CheckFinding& fault : faults_in(condition)) {
    const bool is_unusable = fault.action == XidAction::gate_gpu || fault.check == "fabric";
    results.push_back({"condition", is_unusable ? CheckStatus::fault : CheckStatus::warning, fault.evidence,
                       mend_for(fault)});
  }
  if (const std::int64_t errors = condition.uncorrected_ecc_errors.value_or(0); errors > 0) {
    results.push_back({"condition", CheckStatus::warning,
                       plural(errors, "uncorrected memory error") + " since the driver was loaded",
                       "when the machine is free, stop Quoin here and reset the card"});
  }
  if (results.empty()) results.push_back({"condition", CheckStatus::ok, "no fault found"});
  return results;
}

CheckResults judge_card_trial(const CardTrial& trial) {
  const CardReading& reading = trial.reading;
  if (!reading.condition.fault.empty()) return card_condition(reading.condition);
  CheckResults results = sensors_offered(reading);
  const auto offers = [&](const char* check, bool offered, const char* with, const char* without) {
    results.push_back(
        {check, offered ? CheckStatus::ok : CheckStatus::unsupported, offered ? with : without});
  };
  results.push_back(use_by_process(reading));
  offers("GPM", reading.sm_active.has_value(), "SM, tensor and DRAM activity",
         "plain utilization stands in; dcgm-exporter may offer SM activity");
  offers("Xid events", trial.sends_xids, "NVML sends them", "only the kernel log tells of Xids");
  std::ranges::move(card_condition(reading.condition), std::back_inserter(results));
  return results;
}

bool is_known_to_be_idle(const CardReading& reading) {
  return reading.processes && std::ranges::none_of(*reading.processes, agent::does_compute_work);
}

}  // namespace

CheckResults check_driver(Duration patience, std::vector<Gpu>& gpus) {
  const auto machine =
      TimedTask<Result<agent::Machine>>(patience, [] { return agent::discover_machine(); }).await();
  if (!machine) {
    return {{"driver", CheckStatus::fault, "NVML did not list the cards in " + describe_span(patience),
             "a card may be hung: look for Xids in the kernel log, and reboot"}};
  }
  if (!*machine) {
    return {
        {"driver", CheckStatus::fault, "no GPU can be scheduled: " + machine->error(),
         "install NVIDIA's driver, or reboot if it was just upgraded, until `nvidia-smi` lists the cards"}};
  }
  gpus = (*machine)->nodes.front().gpus;
  CheckResults results;
  for (int device = 0; device < std::ssize(gpus); ++device) {
    const Gpu& gpu = gpus[device];
    if (gpu.skipped.empty()) {
      results.push_back(
          {"driver", CheckStatus::ok, gpu.product + ", " + describe_bytes(gpu.memory), "", device});
    } else if (gpu.model.empty()) {
      results.push_back({"driver", CheckStatus::fault, gpu.skipped, kMendSickCard, device});
    } else {
      results.push_back({"driver", CheckStatus::skipped, gpu.skipped, "", device});
    }
  }
  if (std::ranges::count(results, CheckStatus::ok, &CheckResult::state) == 0) {
    results.push_back({"driver", CheckStatus::fault, "no GPU can be scheduled: all are skipped",
                       "if they are in MIG mode, turn it off with `nvidia-smi -mig 0`"});
  }
  return results;
}

CheckResults check_sensors(const std::vector<Gpu>& gpus, Duration patience, std::vector<int>& idle) {
  std::map<int, TimedTask<Result<CardTrial>>> attempts;
  for (int device = 0; device < std::ssize(gpus); ++device) {
    if (!gpus[device].skipped.empty()) continue;
    attempts.try_emplace(device, patience, [gpu = gpus[device]] { return try_card(gpu); });
  }
  CheckResults results;
  for (auto& [device, attempt] : attempts) {
    const Result<CardTrial> trial =
        attempt.await().value_or(failure("it did not answer in {}", describe_span(patience)));
    CheckResults found = trial ? judge_card_trial(*trial)
                               : CheckResults{{"sensors", CheckStatus::fault, trial.error(), kMendSickCard}};
    if (has_fault(found)) {
      found.push_back({"probe", CheckStatus::skipped, "it already has a fault"});
    } else if (is_known_to_be_idle(trial->reading)) {
      idle.push_back(device);
    } else {
      found.push_back({"probe", CheckStatus::skipped, "it may be in use"});
    }
    for (CheckResult& finding : found) finding.gpu = device;
    std::ranges::move(found, std::back_inserter(results));
  }
  return results;
}

}  // namespace quoin::cli::inline doctor
