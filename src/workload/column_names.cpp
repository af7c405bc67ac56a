#include "workload/column_names.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace quoin::inline workload {
namespace {

// A meaning and its names, best first, as small letters and digits alone. NAME:UNIT has a unit by custom.
using Synonyms = std::pair<std::string_view, std::string_view>;

constexpr auto kColumnSynonyms = std::to_array<Synonyms>({
    {"id", "id jobid idjob jobidraw jobnumber job workloadid taskid runid uuid"},
    {"submit",
     "submit submittime submitted submittedat submittedtime submitdate timesubmit submission "
     "submissiontime submissiondate arrival arrivaltime created createdat createtime createdtime "
     "creation creationtime creationdate queuedat queuedtime enqueuetime qtime ctime"},
    {"eligible", "eligible eligibletime eligibleat timeeligible"},
    {"start",
     "start starttime started startedat startedtime startdate timestart begin begintime scheduledtime "
     "dispatchtime stime"},
    {"end",
     "end endtime ended endedat enddate timeend finish finishtime finished finishedat finishedtime "
     "completed completedat completiontime deletiontime"},
    {"duration",
     "duration runtime elapsed elapsedtime elapsedraw runningtime runduration jobduration "
     "executiontime exectime resourcesusedwalltime usedwalltime walltimeused totalruntime"},
    {"wait", "wait waittime waitingtime queuewait pendtime pendingtime"},
    {"time_limit",
     "timelimit timelimitraw:min resourcelistwalltime reqwalltime requestedwalltime walltimelimit "
     "walltimereq walltimerequested requestedtime reqtime runlimit maxruntime walltime wallclock"},
    {"total_gpus",
     "totalgpus gpus numgpus numgpu gpunum gpucount ngpus ngpu numberofgpus gpusrequested "
     "requestedgpus reqgpus gpusreq gpurequest gpurequested allocgpus gpusallocated allocatedgpus "
     "gpuallocation gpusused usedgpus resourcelistngpus gpu"},
    {"gpus", "gpuspernode gpupernode gpusperpod gpusperworker plangpu:%"},
    {"gres", "alloctres tresalloc reqtres tresreq gres allocgres reqgres gresalloc gresreq"},
    {"nodes",
     "numnodes nodenum nnodes nodecount nodesalloc allocnodes reqnodes resourcelistnodect nodect nodes "
     "instnum numworkers workers replicas"},
    {"total_cpus",
     "cpus numcpus numcpu cpunum cpucount ncpus cores cpucores alloccpus reqcpus cpusreq "
     "resourcelistncpus cpu"},
    {"cpus", "cpuspernode cpusperpod plancpu:%"},
    {"total_memory", "memory mem ram reqmem memreq requestedmemory resourcelistmem"},
    {"memory", "mempernode memorypernode planmem:Gi"},
    {"gpu_memory", "gpumemory gpumem vram"},
    {"gpu_model", "gpumodel gputype gpuspec"},
    {"gpu_util", "gpuutil gpuutilization gpuutilisation avggpuutil gpuutilavg avggpuutilization gpuusage"},
    {"user", "user username userid iduser owner jobowner submittedby createdby uid"},
    {"queue", "partition vc queuename queue tenant project team account namespace"},
    {"name", "name jobname workloadname workload"},
});

constexpr auto kUnitSynonyms = std::to_array<Synonyms>({
    {"s", "s sec secs seconds epoch unix"},
    {"min", "m min mins minutes"},
    {"h", "h hr hrs hours"},
    {"d", "d days"},
    {"ms", "ms millis milliseconds"},
    {"us", "us microseconds"},
    {"ns", "ns"},
    {"B", "b bytes"},
    {"Ki", "kb kib ki"},
    {"Mi", "mb mib mi"},
    {"Gi", "g gb gib gi"},
    {"Ti", "tb tib ti"},
    {"%", "% pct percent"},
    {"milli", "milli"},
    {"date", "date"},
    {"", "utc ts timestamp"},
});

constexpr auto kTimedColumns =
    std::to_array<std::string_view>({"submit", "eligible", "start", "end", "duration", "wait", "time_limit"});

std::optional<ColumnMeaning> look_up_synonym(std::string_view key) {
  for (const auto& [column, names] : kColumnSynonyms) {
    if (names.find(key) == std::string_view::npos) continue;
    std::size_t rank = 0;
    for (const std::string_view name : split_list(names, " ")) {
      const std::size_t colon = std::min(name.find(':'), name.size());
      if (name.substr(0, colon) == key)
        return ColumnMeaning{column, name.substr(std::min(colon + 1, name.size())), rank};
      ++rank;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string_view> unit_named(std::string_view word) {
  for (const auto& [unit, names] : kUnitSynonyms) {
    if (std::ranges::count(split_list(names, " "), lowercase(word)) > 0) return unit;
  }
  return std::nullopt;
}

std::optional<ColumnMeaning> meaning_of(std::string_view name) {
  constexpr std::size_t kLongestName = 60;
  if (name.size() > kLongestName) return std::nullopt;
  std::string key;
  std::size_t last_word = 0;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const char letter = name[at];
    if (!is_letter(letter) && !is_digit(letter) && letter != '%') continue;
    const bool hump =
        at > 0 && letter < 'a' && name[at - 1] >= 'a' && !key.ends_with("gi") && !key.ends_with("mi");
    if (hump || (at > 0 && !is_letter(name[at - 1]))) last_word = key.size();
    key += to_lower(letter);
  }
  // GPUs is not GP and a unit, but gpu_s and "Wait (s)" have one.
  if (const std::optional<std::string_view> unit = unit_named(key.substr(last_word));
      unit && unit != "date") {
    std::optional<ColumnMeaning> meaning = look_up_synonym(key.substr(0, last_word));
    // The s of GPU(s) is a plural.
    if (meaning && (unit != "s" || std::ranges::count(kTimedColumns, meaning->column) > 0)) {
      meaning->unit = *unit;
      return meaning;
    }
  }
  return look_up_synonym(key);
}

}  // namespace quoin::inline workload
