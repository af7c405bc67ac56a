#include "kube/client/api_server.hpp"

#include "base/format.hpp"
#include "base/text.hpp"
#include "kube/client/json_view.hpp"
#include "kube/client/watcher.hpp"

namespace quoin::kube::inline client {
namespace {

constexpr std::size_t kLongestMessage = 600;

}  // namespace

std::string KubeReply::message() const {
  const boost::json::value parsed = parse_reply(body);
  std::string_view text = KubeJson(parsed)["message"].view();
  if (text.empty()) text = trim(body);
  if (text.empty()) return fmt::format("HTTP status {}", status);
  return printable(valid_utf8(text.substr(0, kLongestMessage)));
}

ApiServer::ApiServer(EventLoop& loop, Options options) : loop_(loop), log_(std::move(options.log)) {
  const KubeAccess access = find_kube_access(options.kubeconfig, options.context);
  own_namespace_ = access.own_namespace;
  requests_ = std::make_shared<RequestQueue>(loop, access, options.read_only);
}

void ApiServer::send(KubeRequest request, std::function<void(const KubeReply&)> done) {
  requests_->send(std::move(request), {.done = std::move(done)});
}

Subscription ApiServer::watch(KubeWatch watch) {
  const auto watcher = std::make_shared<KubeWatcher>(loop_, requests_, std::move(watch), log_);
  watcher->list();
  return {watcher.get(), [watcher](KubeWatcher* /*same*/) { watcher->stop(); }};
}

void ApiServer::allow_writes_until(KubeClock::time_point deadline) {
  requests_->allow_writes_until(deadline);
}

}  // namespace quoin::kube::inline client
