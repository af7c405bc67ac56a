#pragma once

#include <boost/json/value.hpp>

#include <string>

// Short ways to write Kubernetes objects, so that a test shows only what matters to it.
namespace quoin {

// Ready, with 8 GPUs, 128 CPUs and 1 TiB.
class NodeManifest {
 public:
  explicit NodeManifest(const std::string& name);

  NodeManifest& gpus(int count);
  NodeManifest& label(const std::string& key, const std::string& value);
  NodeManifest& tainted(const std::string& key);

  [[nodiscard]] const boost::json::value& json() const { return json_; }

 private:
  boost::json::value json_;
};

// For Quoin to schedule. It asks for one GPU, and with each GPU for 8 CPUs and 64 GiB.
class PodManifest {
 public:
  explicit PodManifest(const std::string& name);

  PodManifest& named(const std::string& name);
  PodManifest& gpus(int count);
  PodManifest& label(const std::string& key, const std::string& value);
  PodManifest& annotation(const std::string& key, const std::string& value);
  // The gang is named like the pod.
  PodManifest& gang_of(int size) {
    return label("quoin/gang", name()).label("quoin/gang-size", std::to_string(size));
  }
  PodManifest& within(const std::string& level) { return annotation("quoin/topology", level); }
  PodManifest& priority_class(const std::string& name) { return spec("priorityClassName", name.c_str()); }
  PodManifest& scheduler(const std::string& name) { return spec("schedulerName", name.c_str()); }
  // As if another scheduler had bound it there.
  PodManifest& foreign_on(const std::string& node) {
    return scheduler("another").spec("nodeName", node.c_str());
  }
  PodManifest& gated();
  PodManifest& tolerates(const std::string& key);
  // It will not share a node with a pod that has this label.
  PodManifest& shuns(const std::string& key, const std::string& value);
  PodManifest& spec(const std::string& field, const boost::json::value& value);

  [[nodiscard]] std::string name() const;
  [[nodiscard]] const boost::json::value& json() const { return json_; }
  [[nodiscard]] boost::json::value as_indexed_job(int pods) const;

 private:
  boost::json::value json_;
};

boost::json::value binding_manifest(const std::string& pod, const std::string& node);

}  // namespace quoin
