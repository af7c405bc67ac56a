#include "kube_harness/manifests.hpp"

#include <boost/json/parse.hpp>
#include <fmt/core.h>

#include "kube_harness/admin_client.hpp"

namespace quoin {

NodeManifest::NodeManifest(const std::string& name)
    : json_(boost::json::parse(R"({
      "metadata": {"labels": {}},
      "spec": {"taints": []},
      "status": {"conditions": [{"type": "Ready", "status": "True"}]}})")) {
  json_.at("metadata").as_object()["name"] = name;
  label("kubernetes.io/hostname", name).gpus(8);
}

NodeManifest& NodeManifest::gpus(int count) {
  for (const char* field : {"capacity", "allocatable"}) {
    json_.at("status").as_object()[field] = {
        {"nvidia.com/gpu", std::to_string(count)}, {"cpu", "128"}, {"memory", "1Ti"}, {"pods", "110"}};
  }
  return *this;
}

NodeManifest& NodeManifest::label(const std::string& key, const std::string& value) {
  json_.at_pointer("/metadata/labels").as_object()[key] = value;
  return *this;
}

NodeManifest& NodeManifest::tainted(const std::string& key) {
  json_.at_pointer("/spec/taints").as_array().push_back({{"key", key}, {"effect", "NoSchedule"}});
  return *this;
}

PodManifest::PodManifest(const std::string& name)
    : json_(boost::json::parse(R"({
      "metadata": {"labels": {}, "annotations": {}},
      "spec": {"schedulerName": "quoin", "restartPolicy": "Never",
               "containers": [{"name": "main", "image": "none"}]}})")) {
  named(name).gpus(1);
}

std::string PodManifest::name() const { return string_at(json_, "/metadata/name"); }

PodManifest& PodManifest::named(const std::string& name) {
  json_.at("metadata").as_object()["name"] = name;
  return *this;
}

PodManifest& PodManifest::gpus(int count) {
  const boost::json::object amounts = {{"nvidia.com/gpu", std::to_string(count)},
                                       {"cpu", std::to_string(8 * count)},
                                       {"memory", fmt::format("{}Gi", 64 * count)}};
  json_.at_pointer("/spec/containers/0").as_object()["resources"] = {{"requests", amounts},
                                                                     {"limits", amounts}};
  return *this;
}

PodManifest& PodManifest::label(const std::string& key, const std::string& value) {
  json_.at_pointer("/metadata/labels").as_object()[key] = value;
  return *this;
}

PodManifest& PodManifest::annotation(const std::string& key, const std::string& value) {
  json_.at_pointer("/metadata/annotations").as_object()[key] = value;
  return *this;
}

PodManifest& PodManifest::gated() {
  return spec("schedulingGates", boost::json::parse(R"([{"name": "test"}])"));
}

PodManifest& PodManifest::tolerates(const std::string& key) {
  return spec("tolerations",
              boost::json::parse(fmt::format(R"([{{"key": "{}", "operator": "Exists"}}])", key)));
}

PodManifest& PodManifest::shuns(const std::string& key, const std::string& value) {
  return spec("affinity", boost::json::parse(fmt::format(R"({{"podAntiAffinity": {{
      "requiredDuringSchedulingIgnoredDuringExecution": [{{
          "topologyKey": "kubernetes.io/hostname", "labelSelector": {{"matchLabels": {{"{}": "{}"}}}}}}]}}}})",
                                                         key, value)));
}

PodManifest& PodManifest::spec(const std::string& field, const boost::json::value& value) {
  json_.at("spec").as_object()[field] = value;
  return *this;
}

boost::json::value PodManifest::as_indexed_job(int pods) const {
  boost::json::value pod = json_;
  pod.at("metadata").as_object().erase("name");
  return {{"metadata", {{"name", name()}}},
          {"spec",
           {{"completionMode", "Indexed"}, {"completions", pods}, {"parallelism", pods}, {"template", pod}}}};
}

boost::json::value binding_manifest(const std::string& pod, const std::string& node) {
  return {{"metadata", {{"name", pod}}}, {"target", {{"kind", "Node"}, {"name", node}}}};
}

}  // namespace quoin
