#include "kube/status/status_server.hpp"

#include <charconv>
#include <cstdlib>

#include "api/dashboard.hpp"
#include "api/metrics.hpp"
#include "base/text.hpp"
#include "codec/codec.hpp"
#include "exec/posix.hpp"
#include "kube/status/views.hpp"
#include "net/http_server.hpp"
#include "net/same_site.hpp"
#include "server/secrets.hpp"
#include "server/views.hpp"

namespace quoin {
namespace {

constexpr Duration kKubeOverviewLife = 1s;

template <typename Body>
HttpResponse kube_web_reply(const Body& body, HttpStatus status = HttpStatus::ok) {
  return {.status = status, .body = valid_utf8(to_json(body))};
}

HttpResponse kube_web_refusal(HttpStatus status, std::string cause) {
  return kube_web_reply(Refusal{std::move(cause)}, status);
}

// A Service or an Ingress may go by any name, and a page that rebinds its own name here still has no token.
Result<void> check_origin_only(const Peer& peer, const HttpRequest& request) {
  const auto host = request.headers.find("host");
  std::string name = host == request.headers.end() ? "" : host->second.substr(0, host->second.find(':'));
  if (name.ends_with('.')) name.pop_back();
  return check_same_site(peer, request, {name});
}

const char* job_event_in(const Decision& decision) {
  if (const auto* stop = std::get_if<Stop>(&decision)) return is_eviction(stop->cause) ? "evicted" : nullptr;
  if (std::holds_alternative<Start>(decision)) return "started";
  if (std::holds_alternative<Close>(decision)) return "ended";
  return std::holds_alternative<Warn>(decision) ? "warning" : nullptr;
}

}  // namespace

struct StatusServer::Parts {
  [[nodiscard]] bool has_token(const HttpRequest& request) const {
    constexpr std::string_view kScheme = "bearer ";
    const auto header = request.headers.find("authorization");
    return header != request.headers.end() && lowercase(header->second).starts_with(kScheme) &&
           same_secret(digest_of(trim(std::string_view(header->second).substr(kScheme.size()))),
                       digest_of(token));
  }

  HttpResponse answer(const Peer& peer, const HttpRequest& request) {
    using Steps = std::vector<std::string>;
    const Steps path = parse_target(request.target).path;
    if (request.method != "GET")
      return kube_web_refusal(HttpStatus::method_not_allowed, "all here is read-only");
    if (const Result<void> same = check_origin_only(peer, request); !same)
      return kube_web_refusal(HttpStatus::forbidden, same.error());
    if (path == Steps{"healthz"}) return {.body = "ok\n", .content_type = "text/plain"};
    if (path.empty()) return dashboard_response();
    if (!has_token(request)) {
      HttpResponse refusal = kube_web_refusal(HttpStatus::unauthorized,
                                              "this needs the token in QUOIN_TOKEN, or the one in the log");
      refusal.headers["www-authenticate"] = "Bearer";
      return refusal;
    }
    if (path == Steps{"metrics"})
      return {.body = render_metrics(figures()), .content_type = std::string(kMetricsContentType)};
    const bool names_job = path.size() >= 3 && path[0] == "v1" && path[1] == "jobs";
    const bool asks_why = names_job && path.size() == 4 && path[3] == "why";
    const bool asks_job = names_job && path.size() == 3;
    if (path != Steps{"v1", "overview"} && !asks_why && !asks_job)
      return kube_web_refusal(HttpStatus::not_found, "there is no such page");
    if (stage == nullptr)
      return kube_web_refusal(HttpStatus::unavailable,
                              "this process does not schedule: it is a standby or a shadow");
    return names_job ? show_job(path[2], asks_why) : show_overview();
  }

  [[nodiscard]] StageViews views() const { return {*stage, cache, uses}; }

  // A standby tells of no nodes, so that a sum over replicas counts each once.
  [[nodiscard]] ClusterFigures figures() const {
    ClusterFigures all{.job_events = job_events, .started = started};
    if (stage == nullptr) return all;
    Engine& engine = stage->engine();
    all.queues = view_of(engine.queues(stage->now()), Duration(), engine.prediction_error()).queues;
    all.nodes = views().nodes();
    all.open_breakers = std::ssize(engine.open_breakers(stage->now()));
    return all;
  }

  HttpResponse show_overview() {
    if (std::chrono::steady_clock::now() >= overview_stale_at) {
      overview = kube_web_reply(make_overview(views().overview(levels)));
      overview_stale_at = std::chrono::steady_clock::now() + kKubeOverviewLife;
    }
    return overview;
  }

  [[nodiscard]] HttpResponse show_job(const std::string& number, bool why) const {
    std::uint32_t id = 0;
    const auto [end, error] = std::from_chars(number.data(), number.data() + number.size(), id);
    const Job* job = error == std::errc() && *end == '\0' ? stage->engine().find(JobId(id)) : nullptr;
    if (job == nullptr) return kube_web_refusal(HttpStatus::not_found, "no such job waits or runs");
    return why ? kube_web_reply(views().why(*job)) : kube_web_reply(views().job(*job));
  }

  const KubeCache& cache;
  std::vector<Level> levels;
  std::string token;
  Time started = wall_clock_now();
  KubeStage* stage = nullptr;
  std::map<std::string, GpuFeed::PodUse> uses;
  std::map<std::string, std::int64_t> job_events = {
      {"started", 0}, {"ended", 0}, {"evicted", 0}, {"warning", 0}};
  HttpResponse overview;
  std::chrono::steady_clock::time_point overview_stale_at;
  TcpListener listener;
};

StatusServer::StatusServer(EventLoop& loop, const std::string& listen, const Cluster& cluster, KubeCache& cache,
                 GpuFeed& feed, KubeLog log)
    : parts_(std::make_shared<Parts>(Parts{cache, cluster.rules.levels})) {
  Endpoint endpoint = or_input_error(parse_host_and_port(listen), "--listen");
  endpoint.tls = false;
  const char* variable = std::getenv("QUOIN_TOKEN");
  const std::string given(trim(variable == nullptr ? "" : variable));
  parts_->token = given.empty() ? random_secret() : given;

  const std::weak_ptr weak = parts_;
  const auto handle = [weak](const Peer& peer, const HttpRequest& request, const Respond& respond) {
    if (const auto parts = weak.lock()) respond(parts->answer(peer, request));
  };
  const auto takes_large_body = [](const Peer&, const HttpRequest&) { return false; };
  parts_->listener =
      listen_on_tcp(loop, endpoint, {}, serve_http(loop, {.handle = handle, .knows = takes_large_body}));
  feed.on_use([weak](const GpuFeed::PodUse& use) {
    const auto parts = weak.lock();
    if (parts && use.reading) parts->uses[use.uid] = use;
    if (parts && !use.reading) parts->uses.erase(use.uid);
  });

  endpoint.port = parts_->listener.port;
  const KubeLog say = std::move(log);
  say("listening on " + endpoint.url());
  if (is_every_address(endpoint.host)) endpoint.host = "localhost";  // As through `kubectl port-forward`.
  if (given.empty())
    say("the dashboard is at " + SignIn{.url = endpoint.url(), .secret = parts_->token}.link());
}

StatusServer::~StatusServer() = default;

void StatusServer::show(KubeStage* stage) {
  if (std::exchange(parts_->stage, stage) == stage || stage == nullptr) return;
  stage->on_decision([weak = std::weak_ptr(parts_)](const Decision& decision) {
    const auto parts = weak.lock();
    const char* event = job_event_in(decision);
    if (parts && event != nullptr) ++parts->job_events[event];
  });
}

}  // namespace quoin
