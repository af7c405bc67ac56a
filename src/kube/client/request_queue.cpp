#include "kube/client/request_queue.hpp"

#include <csignal>

namespace quoin::kube::inline client {
namespace {

constexpr std::size_t kMostUndeliveredBytes = 1 << 20;
constexpr Duration kDeliverySpacing = 10ms;
constexpr int kRequestBurst = 10;

// A disruption budget refuses with 429 too, and waiting does not help there.
bool is_throttling_reply(const KubeReply& reply) {
  return reply.status == 429 && reply.body.find("DisruptionBudget") == std::string::npos &&
         reply.body.find("disruption budget") == std::string::npos;
}

}  // namespace

RequestQueue::RequestQueue(EventLoop& loop, const KubeAccess& access, bool read_only)
    : loop_(loop),
      read_only_(read_only),
      credentials_(access),
      connections_(access.endpoint, [this](Id id, std::string_view piece) { return take_piece(id, piece); }) {
  if (const auto first = credentials_.current(KubeClock::now()); !first) throw InputError(first.error());
  keep_loop_running();
}

// The event loop returns when it has nothing to wait for, and it does not know of this thread.
void RequestQueue::keep_loop_running() {
  keep_running_ = loop_.after(24h, [this] { keep_loop_running(); });
}

RequestQueue::Id RequestQueue::send(KubeRequest request, Listener listener) {
  if (!thread_.joinable()) thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
  const Id id = ++last_id_;
  QueuedRequest queued{.request = std::move(request), .streams = listener.piece != nullptr};
  listeners_.emplace(id, std::move(listener));
  const std::lock_guard lock(mutex_);
  if (ordered_.empty()) connections_.wake();
  ordered_.emplace(id, std::move(queued));
  return id;
}

void RequestQueue::cancel(Id id) {
  if (listeners_.erase(id) == 0) return;
  const std::lock_guard lock(mutex_);
  cancelled_.push_back(id);
  connections_.wake();
}

void RequestQueue::deliver() {
  std::vector<Arrival> arrivals;
  {
    const std::lock_guard lock(mutex_);
    arrivals.swap(arrivals_);
    delivery_posted_ = false;
    if (std::exchange(streamed_bytes_, 0) >= kMostUndeliveredBytes) {
      has_room_again_ = true;
      connections_.wake();
    }
  }
  for (const Arrival& arrival : arrivals) {
    const auto found = listeners_.find(arrival.id);
    if (found == listeners_.end()) continue;
    if (arrival.reply) {
      const auto done = std::move(listeners_.extract(found).mapped().done);
      if (done) done(*arrival.reply);
    } else {
      const auto piece = found->second.piece;  // It may cancel itself.
      piece(arrival.piece);
    }
  }
}

void RequestQueue::run(const std::stop_token& stop) {
  sigset_t signals;
  sigfillset(&signals);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);  // SIGPIPE above all.
  const std::stop_callback on_stop(stop, [this] { connections_.wake(); });
  while (!stop.stop_requested()) {
    take_orders();
    KubeClock::time_point deadline = dispatch(express_, stop);
    deadline = std::min(deadline, dispatch(urgent_, stop));
    if (urgent_.waiting.empty()) deadline = std::min(deadline, dispatch(background_, stop));
    deadline = std::min(deadline, hand_over());
    for (KubeConnections::Finished& finished : connections_.advance(deadline)) finish(std::move(finished));
  }
}

RequestQueue::PriorityLevel& RequestQueue::level_of(const KubeRequest& request) {
  if (request.express) return express_;
  return request.urgent ? urgent_ : background_;
}

void RequestQueue::take_orders() {
  std::unique_lock lock(mutex_);
  QueuedRequests ordered = std::exchange(ordered_, {});
  const std::vector<Id> cancelled = std::exchange(cancelled_, {});
  const bool resumes = std::exchange(has_room_again_, false);
  lock.unlock();

  while (!ordered.empty()) {
    PriorityLevel& level = level_of(ordered.begin()->second.request);
    level.waiting.insert(ordered.extract(ordered.begin()));
  }
  for (const Id id : cancelled) {
    for (PriorityLevel* level : {&express_, &urgent_, &background_}) {
      level->waiting.erase(id);
      level->throttled.erase(id);
    }
    if (const auto queued = under_way_.extract(id)) --level_of(queued.mapped().request).under_way;
    connections_.cancel(id);
  }
  if (resumes) connections_.resume();
}

// Returns when to try again, if the level is waiting only for a timer.
KubeClock::time_point RequestQueue::dispatch(PriorityLevel& level, const std::stop_token& stop) {
  const KubeClock::time_point now = KubeClock::now();
  KubeClock::time_point again = KubeClock::time_point::max();
  for (auto queued = level.throttled.begin(); queued != level.throttled.end();) {
    if (now < queued->second.rests_until) {
      again = std::min(again, queued++->second.rests_until);
    } else {
      level.waiting.insert(level.throttled.extract(queued++));
    }
  }
  while (!level.waiting.empty() && level.under_way + std::ssize(level.throttled) < level.width) {
    if (now < level.opens_at) return std::min(again, level.opens_at);
    level.opens_at = std::max(level.opens_at, now - kRequestBurst * level.spacing) + level.spacing;
    start(level.waiting.extract(level.waiting.begin()), stop);
  }
  return again;
}

void RequestQueue::start(QueuedRequests::node_type queued, const std::stop_token& stop) {
  const Id id = queued.key();
  const KubeRequest& request = queued.mapped().request;
  const Result<KubeCredentials::Shared> credential = credentials_.current(KubeClock::now(), stop);
  const bool writes = request.method != "GET";
  if (writes && read_only_) {
    answer(id, {403, "not sent: this scheduler may only read"});
  } else if (writes && !request.express && KubeClock::now() >= writes_until_.load()) {
    answer(id, {0, "not sent: this scheduler does not lead"});
  } else if (!credential) {
    answer(id, {0, credential.error()});
  } else {
    queued.mapped().credential = *credential;
    connections_.start(id, request, **credential, queued.mapped().streams);
    ++level_of(request).under_way;
    under_way_.insert(std::move(queued));
  }
}

void RequestQueue::finish(KubeConnections::Finished finished) {
  QueuedRequests::node_type queued = under_way_.extract(finished.id);
  PriorityLevel& level = level_of(queued.mapped().request);
  --level.under_way;
  if (finished.reply.status == 401 && !std::exchange(queued.mapped().was_unauthorized, true)) {
    credentials_.refused(queued.mapped().credential, KubeClock::now());
    level.waiting.insert(std::move(queued));
  } else if (is_throttling_reply(finished.reply) && &level != &express_) {
    queued.mapped().rests_until = KubeClock::now() + finished.retry_after;
    level.throttled.insert(std::move(queued));
  } else {
    answer(finished.id, std::move(finished.reply));
  }
}

void RequestQueue::answer(Id id, KubeReply reply) {
  const std::lock_guard lock(mutex_);
  arrivals_.push_back({.id = id, .reply = std::move(reply)});
}

bool RequestQueue::take_piece(Id id, std::string_view piece) {
  const std::lock_guard lock(mutex_);
  if (streamed_bytes_ >= kMostUndeliveredBytes) return false;
  streamed_bytes_ += piece.size();
  arrivals_.push_back({.id = id, .piece = std::string(piece)});
  return true;
}

// Waking the loop costs more than most events do, so under load they gather for a moment.
KubeClock::time_point RequestQueue::hand_over() {
  const std::lock_guard lock(mutex_);
  if (arrivals_.empty() || delivery_posted_) return KubeClock::time_point::max();
  const KubeClock::time_point now = KubeClock::now();
  if (now < next_delivery_ && streamed_bytes_ < kMostUndeliveredBytes) return next_delivery_;
  next_delivery_ = now + kDeliverySpacing;
  delivery_posted_ = true;
  loop_.post([weak = weak_from_this()] {
    if (const auto self = weak.lock()) self->deliver();
  });
  return KubeClock::time_point::max();
}

}  // namespace quoin::kube::inline client
