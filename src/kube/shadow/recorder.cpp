#include "kube/shadow/recorder.hpp"

#include <algorithm>
#include <utility>

#include "config/request_fields.hpp"

namespace quoin::kube::inline shadow {
namespace {

constexpr Duration kTick = 15s;
// A flush copies the trace, so a large one is flushed less often.
constexpr std::int64_t kTraceBytesPerSecond = 1 << 20;
// A gang that replaces its pods without end is recorded in parts.
constexpr std::ptrdiff_t kMostEndedMembers = 10'000;

bool names_a_level(const Rules& rules, std::string_view name) {
  return std::ranges::count(rules.levels, name, &Level::name) > 0;
}

std::int64_t gpus_of_nodes(const std::vector<NodeSpec>& nodes) {
  std::int64_t gpus = 0;
  for (const NodeSpec& node : nodes) gpus += node.gpus;
  return gpus;
}

}  // namespace

ShadowRecorder::ShadowRecorder(EventLoop& loop, Cache& cache, GpuFeed& feed, Cluster cluster,
                               const std::filesystem::path& folder, KubeLog log, std::function<Time()> clock)
    : loop_(loop),
      cache_(cache),
      log_(std::move(log)),
      clock_(std::move(clock)),
      folder_(folder),
      cluster_(std::move(cluster)),
      progress_(folder_.read_progress()),
      settled_pods_(progress_.settled_pods.begin(), progress_.settled_pods.end()) {
  cluster_.nodes = folder_.read_nodes();
  for (const auto& [gang, run] : progress_.runs) {
    for (const auto& [uid, member] : run.members) gang_of_.emplace(uid, gang);
  }
  feed.on_use([this](const GpuFeed::PodUse& use) { note_use(use); });
}

void ShadowRecorder::note(const CacheChanges& changes) {
  const bool first = !std::exchange(listed_, true);
  std::set<std::string> touched_gangs;
  if (first) {
    std::erase_if(settled_pods_, [&](const std::string& uid) { return cache_.pod(uid) == nullptr; });
    // A pod that went while the recorder was down is taken to have ended when it was last seen.
    for (const auto& [uid, gang] : gang_of_) note_pod(uid, progress_.saved, touched_gangs);
  }
  const Time now = clock_();
  for (const std::string& uid : changes.pods) note_pod(uid, now, touched_gangs);
  for (const std::string& gang : touched_gangs) settle(gang);
  if (first) tick();
}

void ShadowRecorder::note_pod(const std::string& uid, Time gone_at, std::set<std::string>& touched_gangs) {
  const KubePod* pod = cache_.pod(uid);
  if (pod == nullptr) settled_pods_.erase(uid);
  if (pod != nullptr && !gang_of_.contains(uid) && !settled_pods_.contains(uid)) adopt(*pod);
  const auto gang = gang_of_.find(uid);
  if (gang == gang_of_.end() || (pod != nullptr && !pod->is_over())) return;
  WatchedRun::Member& member = progress_.runs.at(gang->second).members.at(uid);
  if (member.ended) return;
  member.ended = pod != nullptr && pod->ended ? *pod->ended : gone_at;
  touched_gangs.insert(gang->second);
}

void ShadowRecorder::adopt(const KubePod& pod) {
  const KubeNode* node = cache_.node(pod.node);
  if (pod.node.empty() || (node != nullptr && !node->managed)) return;
  // One that failed before anyone saw it run, as when its node refused it, held nothing that can be timed.
  if (pod.phase == PodPhase::failed && !pod.ended) return;
  PodPlan plan = cache_.plan_of(pod);
  if (plan.shape.gpus == MilliGpus()) return;
  const auto [entry, is_new] = progress_.runs.try_emplace(plan.gang);
  WatchedRun& run = entry->second;
  if (is_new) {
    // Its run time holds for this model alone.
    if (node != nullptr && !node->spec.gpu_model.empty()) plan.request.gpu_models = {node->spec.gpu_model};
    if (!names_a_level(cluster_.rules, plan.request.topology)) plan.request.topology.clear();
    plan.request.groups = {PodGroup{}};
    for (auto& [column, text] : request_to_fields(plan.request)) run.request[column] = std::move(text);
    run.use.extend(clock_(), kOneGpu);
  }
  run.minimum = std::max(run.minimum, plan.minimum);
  run.members[pod.uid] = {.created = pod.created,
                          .bound = pod.bound.value_or(pod.created),
                          .gpus = plan.shape.gpus,
                          .cpus = plan.shape.cpus.value_or(MilliCpus()),
                          .memory = plan.shape.memory.value_or(Bytes())};
  gang_of_.emplace(pod.uid, plan.gang);
}

void ShadowRecorder::note_use(const GpuFeed::PodUse& use) {
  const auto gang = gang_of_.find(use.uid);
  if (gang == gang_of_.end()) return;
  WatchedRun& run = progress_.runs.at(gang->second);
  run.members.at(use.uid).level = use.reading ? std::optional(use.reading->level) : std::nullopt;
  if (use.reading && use.reading->gpu_memory > Bytes()) {
    run.gpu_memory_used = std::max(run.gpu_memory_used, use.reading->gpu_memory);
  }
}

void ShadowRecorder::settle(const std::string& gang) {
  WatchedRun& run = progress_.runs.at(gang);
  const auto count =
      std::ranges::count_if(run.members, [](const auto& entry) { return entry.second.ended.has_value(); });
  if (count < std::min(std::ssize(run.members), kMostEndedMembers)) return;
  const WatchedRun ended = run.split_off_ended();
  if (run.members.empty()) progress_.runs.erase(gang);
  ended_rows_ += ended.row(clock_());
  for (const auto& [uid, member] : ended.members) {
    gang_of_.erase(uid);
    if (cache_.pod(uid) != nullptr) settled_pods_.insert(uid);
  }
}

// A pool that has since been scaled down must still hold the jobs that it ran.
void ShadowRecorder::survey_nodes() {
  std::vector<NodeSpec> nodes;
  cache_.for_each_node([&](const KubeNode& node) {
    if (!node.managed || node.spec.gpus == 0) return;
    NodeSpec& spec = nodes.emplace_back(node.spec);
    spec.resources.clear();  // The trace asks for none.
    std::erase_if(spec.labels,
                  [&](const auto& label) { return !names_a_level(cluster_.rules, label.first); });
  });
  std::ranges::sort(nodes, {}, &NodeSpec::name);
  if (gpus_of_nodes(nodes) >= gpus_of_nodes(cluster_.nodes)) cluster_.nodes = std::move(nodes);
}

void ShadowRecorder::flush() {
  if (!listed_) return;
  const Time now = clock_();
  std::string running_rows;
  for (auto& [gang, run] : progress_.runs) {
    run.sample(now);
    running_rows += run.row(now);
  }
  progress_.settled_bytes = folder_.write_jobs(progress_.settled_bytes, ended_rows_, running_rows);
  ended_rows_.clear();
  progress_.saved = now;
  progress_.settled_pods.assign(settled_pods_.begin(), settled_pods_.end());
  folder_.write_progress(progress_);
  survey_nodes();
  if (!cluster_.nodes.empty()) folder_.write_cluster_file(cluster_);
}

void ShadowRecorder::tick() {
  timer_ = loop_.after(kTick, [this] { tick(); });
  const Time now = clock_();
  for (auto& [gang, run] : progress_.runs) run.sample(now);
  if (now - progress_.saved < 1s * (progress_.settled_bytes / kTraceBytesPerSecond)) return;
  try {
    flush();
  } catch (const std::runtime_error& error) {
    if (log_) log_(fmt::format("the record is not saved, and will be tried again: {}", error.what()));
  }
}

}  // namespace quoin::kube::inline shadow
