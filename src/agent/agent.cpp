#include "agent/agent.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <sstream>
#include <system_error>

#include "agent/emulated_sensors.hpp"
#include "agent/pod_program.hpp"
#include "api/messages.hpp"
#include "codec/codec.hpp"
#include "exec/pod_folder.hpp"
#include "gpu/sensors.hpp"

namespace quoin::agent {
namespace {

constexpr std::size_t kLargestLogChunk = std::size_t{1} << 20;
constexpr std::chrono::days kLogsAreKeptFor{30};

// An Xid may be seen this long after the exit that it caused: it waits for a poll and a sampling round.
Duration xid_heard_within(const Machine& machine) {
  return machine.emulated ? Duration() : std::clamp<Duration>(2 * machine.sampling.every + 500ms, 1500ms, 5s);
}

std::optional<PodKey> key_of_folder(const std::string& name) {
  std::uint64_t job = 0;
  std::int64_t born = 0;
  PodKey key;
  char dot = 0;
  std::istringstream(name) >> job >> dot >> key.attempt >> dot >> key.pod >> dot >> born;
  key.job = JobId(job);
  key.born = Time(Duration(born));
  return name_of(key) == name ? std::optional(key) : std::nullopt;
}

std::string incarnation_in(const Path& pods_folder) {
  const Path file = pods_folder.parent_path() / "incarnation";
  if (!exists(pods_folder)) std::filesystem::remove(file);
  if (!exists(file))
    create_durably(file, fmt::format("{}.{}", this_boot(), wall_clock_now().time_since_epoch().count()));
  return read_file(file).value_or("");
}

std::unique_ptr<SensorSource> sensors_of(const Machine& machine, ListRunningPods list_pods) {
  if (machine.emulated) return std::make_unique<EmulatedSensors>(machine, std::move(list_pods));
  const auto& [every, exporter] = machine.sampling;
  if (exporter) return or_input_error(dcgm_exporter_source(*exporter, every), "--dcgm-exporter");
  if (machine.nodes.empty()) return nullptr;
  // Jobs can run without sensors. Their use is then unknown.
  auto source = nvml_source(machine.nodes.front().gpus, every);
  return source ? *std::move(source) : nullptr;
}

// A pod's folder says what the pod takes, so that this is known even if the server's store is lost.
struct BookingFile {
  PodBooking booking;
  std::int64_t node_place = 0;
};

void map_fields(Fields& field, BookingFile& file) {
  field("node", file.booking.node);
  field("node_place", file.node_place);
  field("devices", file.booking.devices);
  field("shape", file.booking.shape);
}

// The machine must have the booking's node.
void write_booking(const PodFolder& folder, const PodBooking& booking, const Machine& machine) {
  const BookingFile file{.booking = booking, .node_place = machine.find(booking.node) - machine.nodes.data()};
  make_private_folder(folder.path());
  replace_file(folder.path() / "booking", to_json(file));
}

// If no node has the stored name any more, the one in the same place in the machine's list is taken to be it.
// A real machine is one node, so that is exact when a host is renamed.
std::optional<PodBooking> read_booking(const PodFolder& folder, const Machine& machine) {
  try {
    auto [booking, place] = from_json<BookingFile>(read_file(folder.path() / "booking").value_or(""));
    if (machine.find(booking.node) == nullptr && place >= 0 && place < std::ssize(machine.nodes)) {
      booking.node = machine.nodes[place].spec.name;
    }
    return booking;
  } catch (const InputError&) {
    return std::nullopt;  // A power cut may leave the file empty, but then the pod is gone too.
  }
}

}  // namespace

Agent::Agent(EventLoop& loop, const Path& folder, Machine machine, SendReport send_report)
    : loop_(loop),
      pods_folder_(folder / "pods"),
      logs_folder_(folder / "logs"),
      contact_file_(folder / "last-contact"),
      incarnation_(incarnation_in(pods_folder_)),
      machine_(std::move(machine)),
      send_report_(std::move(send_report)),
      sampler_(loop, machine_, sensors_of(machine_, [this] { return running_pods(); })),
      use_(
          machine_, sampler_, [this] { return running_pods(); },
          [this](const PodKey& key) { kill_guest(key); }) {
  make_private_folder(pods_folder_);
  make_private_folder(logs_folder_);
  adopt_pods();
  sweep_logs();
}

Hello Agent::hello() const {
  Hello hello{
      .host = "127.0.0.1", .incarnation = incarnation_, .emulated = machine_.emulated, .report = report()};
  for (const LocalNode& node : machine_.nodes) hello.nodes.push_back(node.spec);
  return hello;
}

void Agent::obey(const Orders& orders) {
  health_.obey(orders);
  std::set<PodKey> listed;
  for (const PodOrder& order : orders.pods) {
    listed.insert(order.key);
    if (!pods_.contains(order.key)) {
      if (health_.is_testing(order.booking)) continue;  // The probe's end brings the order again.
      report_soon();  // Tells the server that it has started, or that its launch spec is needed.
      if (!order.launch) continue;
      start(order);
    }
    WatchedPod& pod = pods_.at(order.key);
    if (order.guest) guests_.insert(order.key);
    if (order.stop && !killed_guests_.contains(order.key)) pod.stop(order.grace);
    if (pod.end()) report_soon();  // A server with an old copy of its store may order a pod that has run.
  }
  for (const PodKey& key : orders.written_off) {
    if (const auto pod = pods_.find(key); pod != pods_.end()) pod->second.stop(Duration());
  }
  // The server has stored the end of each pod that it no longer lists.
  std::erase_if(pods_, [&](const auto& entry) {
    const auto& [key, pod] = entry;
    const bool settled = pod.end() && !listed.contains(key);
    if (!settled) return false;
    pod.folder().remove();
    bookings_.erase(key);
    guests_.erase(key);
    killed_guests_.erase(key);
    return true;
  });
}

void Agent::renew_leases(Duration asked_at_uptime) {
  try {
    record_contact(contact_file_, asked_at_uptime);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
    // On a full disk the leases expire and their pods stop, which is the safe outcome.
  }
}

std::string Agent::read_log(const LogQuery& query) const {
  return read_file(log_of(query.key), query.offset, kLargestLogChunk).value_or("");
}

// A folder that no supervisor has claimed ran nothing, and the server's orders will start it afresh.
void Agent::adopt_pods() {
  for (const auto& entry : std::filesystem::directory_iterator(pods_folder_)) {
    const std::optional<PodKey> key = key_of_folder(entry.path().filename());
    const PodFolder folder(entry.path());
    if (key && folder.supervisor()) {
      watch(*key).adopt();
      if (auto booking = read_booking(folder, machine_)) bookings_.emplace(*key, *std::move(booking));
    }
    if (folder.is_discarded()) folder.remove();
  }
}

void Agent::start(const PodOrder& order) {
  WatchedPod& pod = watch(order.key);
  const Result<Program> program = program_for(order, machine_,
                                              {.folder = pod.folder().path(),
                                               .log = log_of(order.key),
                                               .contact_file = contact_file_,
                                               .scoped = scoped_});
  if (!program) return pod.refuse(program.error());
  try {
    write_booking(pod.folder(), order.booking, machine_);
  } catch (const std::system_error& error) {
    return pod.refuse(error.what());
  }
  bookings_.emplace(order.key, order.booking);
  pod.start(*program, order.stop ? std::optional(order.grace) : std::nullopt);
}

void Agent::sweep_logs() {
  namespace fs = std::filesystem;
  std::set<Path> in_use;
  for (const auto& [key, pod] : pods_) in_use.insert(log_of(key));
  const fs::file_time_type oldest_kept = fs::file_time_type::clock::now() - kLogsAreKeptFor;
  std::error_code error;  // The next sweep tries again.
  for (fs::directory_iterator log(logs_folder_, error); log != fs::directory_iterator();
       log.increment(error)) {
    const fs::file_time_type changed = log->last_write_time(error);
    if (!error && changed < oldest_kept && !in_use.contains(log->path())) fs::remove(log->path(), error);
  }
  next_sweep_ = loop_.after(24h, [this] { sweep_logs(); });
}

WatchedPod& Agent::watch(const PodKey& key) {
  return pods_
      .try_emplace(key, loop_, PodFolder(pods_folder_ / name_of(key)), xid_heard_within(machine_),
                   [this, key] { note_end(key); })
      .first->second;
}

void Agent::kill_guest(const PodKey& guest) {
  killed_guests_.insert(guest);
  pods_.at(guest).stop(Duration());
}

// An Xid is reported first, so that the job is not blamed for the failure that it caused.
void Agent::note_end(const PodKey& key) {
  if (const auto pod = describe(key, pods_.at(key)); pod && machine_.emulated)
    sampler_.pass_on(EmulatedSensors::pending_xid_of(*pod));
  report_soon();
}

std::optional<RunningPod> Agent::describe(const PodKey& key, const WatchedPod& pod) const {
  const auto booking = bookings_.find(key);
  const LocalNode* node = booking == bookings_.end() ? nullptr : machine_.find(booking->second.node);
  if (node == nullptr || !(booking->second.devices - DeviceSet::first(node->spec.gpus)).empty())
    return std::nullopt;
  return RunningPod{.key = key,
                    .node = node,
                    .booking = &booking->second,
                    .folder = &pod.folder().path(),
                    .supervisor = pod.supervisor_pid(),
                    .guest = guests_.contains(key)};
}

std::vector<RunningPod> Agent::running_pods() const {
  std::vector<RunningPod> running;
  for (const auto& [key, pod] : pods_) {
    if (const auto described = pod.end() ? std::nullopt : describe(key, pod)) running.push_back(*described);
  }
  return running;
}

// The pods of a gang often end together, and then share one report.
void Agent::report_soon() {
  if (std::exchange(report_due_, true)) return;
  loop_.post([this] {
    report_due_ = false;
    send_report_(report());
  });
}

Report Agent::report() const {
  Report report{.health = health_.notes()};
  for (const auto& [key, pod] : pods_) {
    PodStatus& status = report.pods.emplace_back(PodStatus{.key = key, .end = pod.end()});
    // A killed guest counts as lost even if it exited with 0, since its work may be unfinished.
    if (status.end && killed_guests_.contains(key)) {
      status.end = {.outcome = PodOutcome::lost,
                    .time = status.end->time,
                    .reason = "it was killed, as its GPU's owner ran short of memory"};
    }
    if (const auto booking = bookings_.find(key); booking != bookings_.end())
      status.booking = booking->second;
  }
  return report;
}

Path Agent::log_of(const PodKey& key) const { return logs_folder_ / (name_of(key) + ".log"); }

}  // namespace quoin::agent
