#include "kube/client/election.hpp"

#include <boost/json/serialize.hpp>

#include <algorithm>

#include "base/format.hpp"
#include "exec/posix.hpp"
#include "kube/client/json_view.hpp"

namespace quoin::kube::inline client {
namespace {

constexpr Duration kResignationPatience = 2s;

std::string_view lease_holder_in(const boost::json::value& lease) {
  return KubeJson(lease)["spec"]["holderIdentity"].view();
}

boost::json::object& lease_spec_in(boost::json::value& lease) {
  boost::json::value& spec = lease.as_object()["spec"];
  return spec.is_object() ? spec.get_object() : spec.emplace_object();
}

}  // namespace

// The timing is the stock scheduler's, in proportion: of a 15 s lease, 10 s to renew it, with a try every 2
// s. No other machine's clock is trusted: a lease runs from when we saw its record change.
struct Election::Parts {
  enum class Role { candidate, leader, retired };

  EventLoop& loop;
  ApiServer& api;
  ElectionOptions options;

  Role role = Role::candidate;
  boost::json::value lease;  // As last seen.
  KubeClock::time_point free_at;
  KubeClock::time_point leads_until;
  std::optional<int> logged_status;
  bool has_claimed = false;
  Task resigned;
  Subscription next_try;
  Subscription deadline;
  Subscription awaited;  // Dropped to ignore the reply that is on its way.

  void ask(const std::string& method, std::string body, std::function<void(const KubeReply&)> then) {
    std::string path =
        fmt::format("/apis/coordination.k8s.io/v1/namespaces/{}/leases", options.lease_namespace);
    if (method != "POST") path += "/" + options.lease_name;
    awaited = std::make_shared<bool>();
    api.send({.method = method,
              .path = path,
              .body = std::move(body),
              .express = true,
              .timeout = options.lease / 3},
             [wanted = std::weak_ptr(awaited), then = std::move(then)](const KubeReply& reply) {
               if (!wanted.expired()) then(reply);
             });
  }

  void look() {
    ask("GET", "", [this](const KubeReply& reply) {
      // The holder of a deleted Lease may not know of the deletion, so its lease must still run out.
      if (reply.status == 404) return role == Role::leader || KubeClock::now() >= free_at ? create() : wait();
      if (!reply.ok() || !observe(reply)) return fail(reply);
      const std::string_view holder = lease_holder_in(lease);
      if (holder == options.identity) return claim("PUT", lease);
      if (role == Role::leader) return lose_lease("it was taken");
      holder.empty() || KubeClock::now() >= free_at ? claim("PUT", lease) : wait();
    });
  }

  bool observe(const KubeReply& reply) {
    boost::json::value seen = parse_reply(reply.body);
    if (!seen.is_object()) return false;
    const KubeJson spec = KubeJson(seen)["spec"];
    const std::string_view holder = lease_holder_in(seen);
    if (spec.value() != KubeJson(lease)["spec"].value()) {
      const std::int64_t seconds = spec["leaseDurationSeconds"].integer().value_or(0);
      free_at = KubeClock::now() + (seconds > 0 ? seconds * 1s : options.lease);
    }
    if (holder != lease_holder_in(lease) && !holder.empty() && holder != options.identity)
      options.log(fmt::format("standing by: {} holds the Lease", printable(holder)));
    lease = std::move(seen);
    return true;
  }

  void create() {
    claim("POST", {{"apiVersion", "coordination.k8s.io/v1"},
                   {"kind", "Lease"},
                   {"metadata", {{"name", options.lease_name}, {"namespace", options.lease_namespace}}}});
  }

  // The record bears the version that was read, so of two claims only one succeeds.
  void claim(const std::string& method, boost::json::value record) {
    const bool is_ours = lease_holder_in(record) == options.identity;
    const std::int64_t transitions = KubeJson(record)["spec"]["leaseTransitions"].integer().value_or(0);
    boost::json::object& spec = lease_spec_in(record);
    if (!is_ours) {
      spec["holderIdentity"] = options.identity;
      spec["acquireTime"] = micro_time(wall_clock_now());
      spec["leaseTransitions"] = method == "POST" ? 0 : transitions + 1;
    }
    spec["renewTime"] = micro_time(wall_clock_now());
    spec["leaseDurationSeconds"] = std::chrono::ceil<std::chrono::seconds>(options.lease).count();
    has_claimed = true;
    ask(method, boost::json::serialize(record), [this, sent = KubeClock::now()](const KubeReply& reply) {
      reply.ok() && observe(reply) ? lead_until(sent + options.lease * 2 / 3) : fail(reply);
    });
  }

  void lead_until(KubeClock::time_point until) {
    const KubeClock::time_point now = KubeClock::now();
    if (role == Role::leader && now >= leads_until) return lose_lease("it was not renewed in time");
    if (now >= until) return wait();
    leads_until = until;
    api.allow_writes_until(until);
    logged_status.reset();
    deadline = loop.after(std::chrono::ceil<Duration>(until - now),
                          [this] { lose_lease("it was not renewed in time"); });
    next_try = loop.after(retry_period(), [this] { claim("PUT", lease); });
    if (std::exchange(role, Role::leader) == Role::candidate && options.on_elected) options.on_elected();
  }

  [[nodiscard]] Duration retry_period() const { return options.lease * 2 / 15; }

  void wait() {
    const auto left = std::chrono::ceil<Duration>(free_at - KubeClock::now());
    next_try = loop.after(left > 0s ? std::min(left, retry_period()) : retry_period(), [this] { look(); });
  }

  void fail(const KubeReply& reply) {
    if (reply.status != 409 && std::exchange(logged_status, reply.status) != reply.status) {
      options.log(fmt::format("cannot use the Lease {}/{}, and will keep trying: {}", options.lease_namespace,
                              options.lease_name, reply.message()));
    }
    wait();
  }

  void retire() {
    role = Role::retired;
    api.allow_writes_until(KubeClock::time_point::min());
    for (Subscription* pending : {&next_try, &deadline, &awaited}) pending->reset();
  }

  void lose_lease(std::string_view cause) {
    retire();
    options.log(fmt::format("lost the Lease: {}", cause));
    if (options.on_lost_lease) options.on_lost_lease();
  }

  // A renewal may still be on its way, so the record is read afresh, and again after a conflict.
  void release() {
    ask("GET", "", [this](const KubeReply& reply) {
      boost::json::value record = parse_reply(reply.body);
      if (!reply.ok() || lease_holder_in(record) != options.identity) return finish_resigning();
      boost::json::object& spec = lease_spec_in(record);
      spec["holderIdentity"] = "";
      spec["leaseDurationSeconds"] = 1;
      spec["renewTime"] = micro_time(wall_clock_now());
      ask("PUT", boost::json::serialize(record),
          [this](const KubeReply& put) { put.status == 409 ? release() : finish_resigning(); });
    });
  }

  void finish_resigning() {
    retire();
    if (const Task done = std::exchange(resigned, nullptr)) done();
  }
};

Election::Election(EventLoop& loop, ApiServer& api, ElectionOptions options)
    : parts_(std::make_unique<Parts>(Parts{loop, api, std::move(options)})) {
  api.allow_writes_until(KubeClock::time_point::min());
  parts_->look();
}

Election::~Election() = default;

bool Election::leads() const {
  return parts_->role == Parts::Role::leader && KubeClock::now() < parts_->leads_until;
}

void Election::resign(Task done) {
  parts_->retire();
  parts_->resigned = std::move(done);
  parts_->deadline = parts_->loop.after(parts_->has_claimed ? kResignationPatience : 0s,
                                        [this] { parts_->finish_resigning(); });
  if (parts_->has_claimed) parts_->release();
}

}  // namespace quoin::kube::inline client
