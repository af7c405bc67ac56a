#include "kube/client/watcher.hpp"

#include "kube/client/json_view.hpp"
#include "net/http.hpp"

namespace quoin::kube::inline client {
namespace {

constexpr int kPageSize = 250;
constexpr std::size_t kWatchEventMemory = 64 << 10;
constexpr std::size_t kDeepestObject = 256;
constexpr Duration kWatchLife = 5min;
constexpr Duration kLongestSilence = 90s;  // A bookmark is due every minute.
constexpr Duration kShortestSoundWatch = 1s;
constexpr Duration kFirstPause = 100ms;
constexpr Duration kLongestPause = 5s;
constexpr Duration kAbsentKindPause = 30s;

boost::json::parse_options parse_options() {
  boost::json::parse_options options;
  options.max_depth = kDeepestObject;
  options.allow_invalid_utf8 = true;  // One odd object must not stop the rest.
  return options;
}

bool says_kind_is_absent(const KubeReply& reply) { return reply.status == 403 || reply.status == 404; }

}  // namespace

KubeWatcher::KubeWatcher(EventLoop& loop, std::weak_ptr<RequestQueue> requests, KubeWatch watch, KubeLog log)
    : loop_(loop),
      requests_(std::move(requests)),
      watch_(std::move(watch)),
      log_(std::move(log)),
      buffer_(kWatchEventMemory),
      parser_({}, parse_options()) {}

void KubeWatcher::stop() {
  stopped_ = true;
  timer_.reset();
  hang_up();
}

// With no resourceVersion, the list is the newest. Version 0 may be stale, and ignores the limit.
void KubeWatcher::list() {
  ++listing_;
  version_.clear();
  ask_for_page("");
}

void KubeWatcher::ask_for_page(std::string_view continuation) {
  std::string query = fmt::format("limit={}", kPageSize);
  if (!continuation.empty()) query += "&continue=" + percent_encode(continuation);
  ask(query, false);
}

void KubeWatcher::on_page(const KubeReply& reply) {
  if (!reply.ok()) return on_list_refused(reply);
  {
    const boost::json::value page = parse(reply.body);
    const KubeJson metadata = KubeJson(page)["metadata"];
    const std::string_view version = metadata["resourceVersion"].view();
    if (version.empty()) return try_again({reply.status, "the reply is not a Kubernetes list"});
    // The server prepares the next page while this one is read.
    const std::string_view continuation = metadata["continue"].view();
    if (continuation.empty()) {
      version_ = version;
    } else {
      ask_for_page(continuation);
    }
    for (const KubeJson item : KubeJson(page)["items"].items()) put(item.value(), false);
  }
  renew_memory();
  if (version_.empty()) return;
  finish_listing();
  follow();
}

void KubeWatcher::on_list_refused(const KubeReply& reply) {
  if (!watch_.optional || !says_kind_is_absent(reply)) return try_again(reply);
  if (!known_.empty()) log_(fmt::format("{} now counts as empty: {}", watch_.path, reply.message()));
  ++listing_;
  finish_listing();
  go_on_after(kAbsentKindPause);
}

void KubeWatcher::finish_listing() {
  std::erase_if(known_, [&](const auto& entry) {
    const bool gone = entry.second.listing != listing_;
    if (gone) erase(entry.second.uid);
    return gone;
  });
  if (const Task listed = std::exchange(watch_.on_listed, nullptr); listed && !stopped_) listed();
}

void KubeWatcher::follow() {
  heard_ = false;
  unfinished_line_.clear();
  const std::int64_t seconds = kWatchLife / 1s;
  ask(fmt::format("watch=1&resourceVersion={}&allowWatchBookmarks=true&timeoutSeconds={}",
                  percent_encode(version_), seconds + jitter_() % seconds),
      true);
}

void KubeWatcher::on_piece(std::string_view piece) {
  heard_ = true;
  for (std::size_t end = piece.find('\n'); end != piece.npos && request_; end = piece.find('\n')) {
    on_event(unfinished_line_.empty() ? piece.substr(0, end) : unfinished_line_.append(piece, 0, end));
    unfinished_line_.clear();
    piece.remove_prefix(end + 1);
  }
  unfinished_line_ += piece;
}

void KubeWatcher::on_event(std::string_view line) {
  if (line.empty()) return;
  const boost::json::value event = parse(line);
  const std::string_view type = KubeJson(event)["type"].view();
  const KubeJson object = KubeJson(event)["object"];
  const std::string_view version = object["metadata"]["resourceVersion"].view();
  if (type == "ERROR" || version.empty()) {
    hang_up();
    const int status = static_cast<int>(object["code"].integer().value_or(0));
    if (status != 429) version_.clear();
    return try_again({status, type == "ERROR" ? object["message"].text() : "an event could not be read"});
  }
  version_ = version;
  failures_ = 0;
  if (std::exchange(logged_status_, std::nullopt)) log_(fmt::format("watching {} again", watch_.path));
  if (type != "BOOKMARK") put(object.value(), type == "DELETED");
}

void KubeWatcher::on_stream_end(const KubeReply& reply) {
  const KubeClock::duration lasted = KubeClock::now() - asked_at_;
  // The server sends nothing for a version that it has not reached, as after a restore of etcd.
  const bool was_silent = !heard_ && lasted >= kLongestSilence;
  if (was_silent || reply.status == 410 || reply.status == 504 || says_kind_is_absent(reply))
    version_.clear();
  if (reply.ok() && lasted >= kShortestSoundWatch) return version_.empty() ? list() : follow();
  try_again(reply.ok() ? KubeReply{0, "the server ended the watch at once"} : reply);
}

void KubeWatcher::put(const boost::json::value& object, bool deleted) {
  const std::string_view uid = KubeJson(object)["metadata"]["uid"].view();
  if (uid.empty()) return;
  const auto [entry, fresh] = known_.try_emplace(namespaced_name(KubeJson(object)));
  Known& known = entry->second;
  if (!fresh && known.uid != uid) erase(known.uid);  // Its name was reused while we did not look.
  known.uid = uid;
  known.listing = listing_;
  if (!stopped_ && watch_.put) watch_.put(object.get_object());
  if (deleted) erase(known_.extract(entry).mapped().uid);
}

void KubeWatcher::erase(const std::string& uid) const {
  if (!stopped_ && watch_.erase) watch_.erase(uid);
}

void KubeWatcher::ask(const std::string& query, bool streams) {
  const std::shared_ptr<RequestQueue> requests = requests_.lock();
  if (stopped_ || !requests) return;
  RequestQueue::Listener listener{.done = [self = shared_from_this(), streams](const KubeReply& reply) {
    self->request_.reset();
    streams ? self->on_stream_end(reply) : self->on_page(reply);
  }};
  if (streams)
    listener.piece = [self = shared_from_this()](std::string_view piece) { self->on_piece(piece); };
  const char joint = watch_.path.find('?') == std::string::npos ? '?' : '&';
  asked_at_ = KubeClock::now();
  request_ = requests->send(
      {.method = "GET", .path = watch_.path + joint + query, .express = true, .timeout = kLongestSilence},
      std::move(listener));
}

void KubeWatcher::hang_up() {
  const std::optional<RequestQueue::Id> request = std::exchange(request_, std::nullopt);
  if (const auto requests = requests_.lock(); requests && request) requests->cancel(*request);
}

void KubeWatcher::try_again(const KubeReply& failure) {
  // An expired version is routine, and so is one dropped connection.
  const bool routine = failures_ == 0 && (failure.status == 0 || failure.status == 410);
  if (!routine && std::exchange(logged_status_, failure.status) != failure.status)
    log_(fmt::format("cannot watch {}, and will keep trying: {}", watch_.path, failure.message()));
  Duration pause = std::min(kFirstPause * (1 << std::min(failures_++, 10)), kLongestPause);
  if (failure.status == 429) pause = std::max<Duration>(pause, 1s);
  // Each retry lists everything again, which is expensive.
  if (says_kind_is_absent(failure) && !known_.empty() && pause == kLongestPause) pause = kAbsentKindPause;
  go_on_after(pause);
}

void KubeWatcher::go_on_after(Duration pause) {
  if (stopped_) return;
  timer_ = loop_.after(pause + pause * static_cast<int>(jitter_() % 25) / 100,
                       [this] { version_.empty() ? list() : follow(); });
}

// Made anew, because release() keeps doubling the size of the next block until no machine has that much.
void KubeWatcher::renew_memory() {
  parser_.reset();
  memory_.emplace(buffer_.data(), buffer_.size());
}

boost::json::value KubeWatcher::parse(std::string_view text) {
  renew_memory();
  parser_.reset(&*memory_);
  boost::json::error_code error;
  parser_.write(text.data(), text.size(), error);
  return error ? boost::json::value() : parser_.release();
}

}  // namespace quoin::kube::inline client
