#include "kube/client/api_server.hpp"

#include "base/format.hpp"
#include "base/text.hpp"
#include "kube/client/json_fields.hpp"
#include "kube/client/watcher.hpp"

namespace quoin {
namespace {

constexpr std::size_t kLongestKubeMessage = 600;

}  // namespace

std::string KubeReply::message() const {
  const boost::json::value parsed = reply_json::parse(body);
  std::string_view text = reply_json::text(parsed, "message");
  if (text.empty()) text = trim(body);
  if (text.empty()) return fmt::format("HTTP status {}", status);
  return printable(valid_utf8(text.substr(0, kLongestKubeMessage)));
}

struct ApiServer::Parts {
  EventLoop& loop;
  KubeLog log;
  std::string own_namespace;
  std::shared_ptr<KubeRequestQueue> requests;
};

ApiServer::ApiServer(EventLoop& loop, Options options) {
  const KubeAccess access = find_kube_access(options.kubeconfig, options.context);
  parts_ =
      std::make_unique<Parts>(Parts{loop, std::move(options.log), access.own_namespace,
                                    std::make_shared<KubeRequestQueue>(loop, access, options.read_only)});
}

ApiServer::~ApiServer() = default;

void ApiServer::send(KubeRequest request, std::function<void(const KubeReply&)> done) {
  parts_->requests->send(std::move(request), {.done = std::move(done)});
}

Subscription ApiServer::watch(KubeWatch watch) {
  const auto watcher =
      std::make_shared<KubeWatcher>(parts_->loop, parts_->requests, std::move(watch), parts_->log);
  watcher->list();
  return {watcher.get(), [watcher](KubeWatcher* /*same*/) { watcher->stop(); }};
}

void ApiServer::allow_writes_until(KubeClock::time_point deadline) {
  parts_->requests->allow_writes_until(deadline);
}

const std::string& ApiServer::own_namespace() const { return parts_->own_namespace; }

}  // namespace quoin
