#include <algorithm>

#include "base/text.hpp"
#include "kube/cache/pods.hpp"
#include "kube/cache/quantity.hpp"

namespace quoin::kube::inline cache {
namespace {

constexpr std::string_view kRequiredAffinity = "requiredDuringSchedulingIgnoredDuringExecution";

void read_resources(KubeJson pod, PodTemplate& common) {
  PodShape& shape = common.shape;
  shape = {.gpus = MilliGpus(), .cpus = MilliCpus(), .memory = Bytes()};
  ResourceCounts request = effective_request(pod);
  request["pods"] = 1;
  for (const auto& [name, asked] : request) {
    const std::int64_t count = std::min(asked, most_of_resource(name));
    if (count < asked)
      common.obstacle = fmt::format("it asks for more {} than any node has", in_quotes(name));
    if (name == kGpuResource) {
      shape.gpus = whole_gpus(count);
    } else if (name == "cpu") {
      shape.cpus = MilliCpus(count);
    } else if (name == "memory") {
      shape.memory = Bytes(count);
    } else {
      shape.needs.emplace(name, whole_amount(count));
      common.rule.resources.push_back(name);
    }
  }
}

// A port is taken on all of a node's addresses, whichever one the pod names.
std::vector<std::string> host_ports_of(KubeJson spec) {
  std::vector<KubeJson> containers = spec["containers"].items();
  std::ranges::copy_if(spec["initContainers"].items(), std::back_inserter(containers), is_sidecar);
  std::set<std::string> ports;
  for (const KubeJson container : containers) {
    for (const KubeJson port : container["ports"].items()) {
      const std::int64_t number = port["hostPort"].integer().value_or(0);
      const std::string_view protocol = port["protocol"].view();
      if (number > 0)
        ports.insert(fmt::format("host port {}/{}", number, protocol.empty() ? "TCP" : protocol));
    }
  }
  return {ports.begin(), ports.end()};
}

void read_rule(KubeJson spec, NodeRule& rule) {
  if (LabelSelector labels = selector_of_labels(spec["nodeSelector"]); !labels.all.empty()) {
    rule.choices.push_back({NodeTerm{std::move(labels)}});
  }
  if (const KubeJson required = spec["affinity"]["nodeAffinity"][kRequiredAffinity]; required.is_object()) {
    rule.choices.push_back(read_node_choice(required));
  }
  for (const KubeJson one : spec["tolerations"].items()) {
    rule.tolerations.push_back(
        {one["key"].text(), one["operator"].text(), one["value"].text(), one["effect"].text()});
  }
}

std::vector<AffinityTerm> affinity_terms_of(KubeJson pod) {
  std::vector<AffinityTerm> terms;
  for (const bool repels : {false, true}) {
    const KubeJson affinity = pod["spec"]["affinity"][repels ? "podAntiAffinity" : "podAffinity"];
    for (const KubeJson stated : affinity[kRequiredAffinity].items()) {
      AffinityTerm term{.repels = repels,
                        .topology_key = stated["topologyKey"].text(),
                        .pods = read_label_selector(stated["labelSelector"]),
                        .more_namespaces = read_label_selector(stated["namespaceSelector"])};
      for (const KubeJson name : stated["namespaces"].items()) term.namespaces.push_back(name.text());
      if (term.namespaces.empty() && !term.more_namespaces) {
        term.namespaces.push_back(pod["metadata"]["namespace"].text());
      }
      terms.push_back(std::move(term));
    }
  }
  return terms;
}

std::optional<std::string> unknown_template_operator(const PodTemplate& common) {
  for (const AffinityTerm& term : common.terms) {
    for (const auto* selector : {&term.pods, &term.more_namespaces}) {
      if (auto unknown = *selector ? (*selector)->unknown_operator() : std::nullopt) return unknown;
    }
  }
  return unknown_operator_in(common.rule.choices);
}

std::string beyond_evaluation(KubeJson spec, const PodTemplate& common) {
  if (const auto unknown = unknown_template_operator(common)) {
    return fmt::format("Quoin cannot evaluate the operator {} in its affinity", in_quotes(*unknown));
  }
  for (const KubeJson spread : spec["topologySpreadConstraints"].items()) {
    if (spread["whenUnsatisfiable"].view() != "ScheduleAnyway") {
      return "Quoin cannot evaluate topologySpreadConstraints with DoNotSchedule";
    }
  }
  if (!spec["resourceClaims"].items().empty()) return "Quoin cannot allocate resourceClaims";
  for (const KubeJson volume : spec["volumes"].items()) {
    for (const std::string_view disk : {"awsElasticBlockStore", "gcePersistentDisk", "iscsi", "rbd"}) {
      if (volume[disk].is_object())
        return fmt::format("Quoin cannot evaluate an inline {} volume; use a claim", disk);
    }
  }
  return "";
}

}  // namespace

PodTemplate read_pod_template(KubeJson pod) {
  const KubeJson spec = pod["spec"];
  const std::int64_t grace = spec["terminationGracePeriodSeconds"].integer().value_or(30);
  PodTemplate common{.terms = affinity_terms_of(pod),
                     .priority = static_cast<int>(spec["priority"].integer().value_or(0)),
                     .evicts = spec["preemptionPolicy"].view() != "Never",
                     .grace = std::chrono::seconds(std::clamp<std::int64_t>(grace, 0, INT32_MAX))};
  if (const auto seconds = spec["activeDeadlineSeconds"].integer(); seconds > 0) {
    common.deadline = std::chrono::seconds(*seconds);
  }
  for (const KubeJson owner : pod["metadata"]["ownerReferences"].items()) {
    if (owner["controller"].is_true())
      common.controller = {owner["kind"].text(), owner["name"].text(), owner["uid"].text()};
  }
  read_resources(pod, common);
  common.shape.exclusive = host_ports_of(spec);
  read_rule(spec, common.rule);
  if (common.obstacle.empty()) common.obstacle = beyond_evaluation(spec, common);
  return common;
}

}  // namespace quoin::kube::inline cache
