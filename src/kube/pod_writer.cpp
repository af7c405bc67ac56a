#include "kube/pod_writer.hpp"

#include <algorithm>

#include "codec/codec.hpp"
#include "kube/client/json_view.hpp"

namespace quoin::kube {
namespace {

constexpr int kMostWritesOut = 16;
constexpr int kServerErrorsTolerated = 3;
constexpr int kPodNotFound = 404;
constexpr int kFirstServerError = 500;

std::string api_path_of(const KubePod& pod) {
  return fmt::format("/api/v1/namespaces/{}/pods/{}", pod.in_namespace, pod.name);
}

bool shows_unbound(const std::string& body, const std::string& uid) {
  const json::value reply = parse_reply(body);
  const KubeJson pod(reply);
  return !pod.is_object() || (pod["metadata"]["uid"].view() == uid && pod["spec"]["nodeName"].view().empty());
}

}  // namespace

PodWriter::PodWriter(EventLoop& loop, ApiServer& api, std::function<bool()> leads)
    : loop_(loop), api_(api), leads_(std::move(leads)) {}

void PodWriter::bind(const KubePod& pod, const std::string& node, std::function<bool()> wanted,
                     OnRefused on_refused) {
  const json::object binding = {{"metadata", json::object{{"name", pod.name}, {"uid", pod.uid}}},
                                {"target", json::object{{"kind", "Node"}, {"name", node}}}};
  queue_.push_back(
      {true, api_path_of(pod), pod.uid, serialize_json(binding), std::move(wanted), std::move(on_refused)});
  send_more();
}

void PodWriter::evict(const KubePod& pod, OnRefused on_refused) {
  const json::object eviction = {
      {"apiVersion", "policy/v1"},
      {"kind", "Eviction"},
      {"metadata", json::object{{"name", pod.name}}},
      {"deleteOptions", json::object{{"preconditions", json::object{{"uid", pod.uid}}}}}};
  queue_.push_back({false, api_path_of(pod), pod.uid, serialize_json(eviction), [] { return true; },
                    std::move(on_refused)});
  send_more();
}

void PodWriter::send_more() {
  while (out_ < kMostWritesOut && !queue_.empty() && !pause_ && leads_()) {
    Write write = std::move(queue_.front());
    queue_.pop_front();
    if (!write.wanted()) continue;
    ++out_;
    KubeRequest request{"POST", write.path + (write.is_binding ? "/binding" : "/eviction"), write.body};
    api_.send(std::move(request), [this, write = std::move(write)](const KubeReply& reply) {
      --out_;
      if (!reply.ok()) judge(write, reply);
      send_more();
    });
  }
}

void PodWriter::judge(Write write, const KubeReply& reply) {
  if (reply.status == kPodNotFound && !write.is_binding) return;
  if (reply.status == 0 ||
      (reply.status >= kFirstServerError && ++write.server_errors <= kServerErrorsTolerated))
    return try_again_later(std::move(write));
  if (!write.is_binding) return write.on_refused(reply.message());
  confirm_unbound(std::move(write), reply.message());
}

// A binding that went through, and whose answer was lost, is refused when it is sent again.
void PodWriter::confirm_unbound(Write write, std::string cause) {
  KubeRequest request{"GET", write.path};
  api_.send(std::move(request),
            [this, write = std::move(write), cause = std::move(cause)](const KubeReply& reply) {
              if (reply.status == kPodNotFound) return;
              if (!reply.ok()) return try_again_later(write);
              if (shows_unbound(reply.body, write.uid)) write.on_refused(cause);
            });
}

void PodWriter::try_again_later(Write write) {
  queue_.push_front(std::move(write));
  if (pause_) return;
  pause_ = loop_.after(500ms, [this] {
    pause_.reset();
    send_more();
  });
}

}  // namespace quoin::kube
