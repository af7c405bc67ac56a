#include "kube_harness/binding_watch.hpp"

#include <boost/json/parse.hpp>
#include <fmt/core.h>

#include "base/time.hpp"

namespace quoin {
namespace {

constexpr const char* kBoundPods = "/api/v1/pods?fieldSelector=spec.nodeName!%3D";

}  // namespace

BindingWatch::BindingWatch(const AdminAccess& access) : admin_(access) {
  list();
  thread_ = std::jthread([this](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      if (version_.empty()) {
        list();
      } else {
        admin_.stream(fmt::format("{}&watch=1&resourceVersion={}", kBoundPods, version_), stop,
                      [this](std::string_view line) { take(line); });
      }
      std::this_thread::sleep_for(50ms);
    }
  });
}

void BindingWatch::list() {
  const AdminClient::Reply reply = admin_.send("GET", kBoundPods);
  if (!reply.ok()) return;
  const boost::json::value pods = boost::json::parse(reply.body);
  version_ = string_at(pods, "/metadata/resourceVersion");
  gpus_.clear();
  for (const boost::json::value& pod : pods.at("items").as_array()) note(pod, false);
}

void BindingWatch::take(std::string_view line) {
  const boost::json::value event = boost::json::parse(line);
  const std::string type = string_at(event, "/type");
  version_ = string_at(event, "/object/metadata/resourceVersion");
  if (type != "ERROR") note(event.at("object"), type == "DELETED");
}

void BindingWatch::note(const boost::json::value& pod, bool deleted) {
  const std::string uid = string_at(pod, "/metadata/uid");
  const std::string node = string_at(pod, "/spec/nodeName");
  const std::string phase = string_at(pod, "/status/phase");
  const std::string gpus = string_at(pod, "/spec/containers/0/resources/requests/nvidia.com~1gpu");
  std::map<std::string, int>& tenants = gpus_[node];
  if (deleted || phase == "Succeeded" || phase == "Failed" || gpus.empty()) {
    tenants.erase(uid);
  } else {
    tenants[uid] = std::stoi(gpus);
  }

  const std::scoped_lock lock(mutex_);
  if (!seen_.insert(uid).second) return;
  int held = 0;
  for (const auto& [tenant, count] : tenants) held += count;
  tally_.most_gpus[node] = std::max(tally_.most_gpus[node], held);
  tally_.last = std::chrono::steady_clock::now();
  if (tally_.bindings++ == 0) tally_.first = tally_.last;
}

BindingWatch::Tally BindingWatch::tally() const {
  const std::scoped_lock lock(mutex_);
  return tally_;
}

bool BindingWatch::has_seen(const std::string& uid) const {
  const std::scoped_lock lock(mutex_);
  return seen_.contains(uid);
}

void BindingWatch::forget_peaks() {
  const std::scoped_lock lock(mutex_);
  tally_.most_gpus.clear();
}

}  // namespace quoin
