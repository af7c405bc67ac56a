#pragma once

#include <boost/json/parse.hpp>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "kube/cache/cache.hpp"

namespace quoin::kube {

// A cache that is told of objects as a watch would tell it. An object's uid is its name, and JSON may use
// single quotes.
class FilledCache {
 public:
  explicit FilledCache(Cache::Options options = {}) : cache(std::move(options)) {}

  static boost::json::object json(std::string text) {
    std::ranges::replace(text, '\'', '"');
    return boost::json::parse("{" + text + "}").as_object();
  }

  void put(const std::string& kind, const std::string& name, const std::string& metadata,
           const std::string& rest) {
    boost::json::object object = json(rest);
    object["metadata"] = json(metadata);
    for (const auto& [key, value] : {std::pair("uid", name), {"name", name}, {"namespace", "ml"}}) {
      object["metadata"].as_object().emplace(key, value);
    }
    watch(kind).put(object);
  }

  void node(const std::string& name, const std::string& labels = "", const std::string& spec = "",
            const std::string& allocatable = "'pods':'110'") {
    put("nodes", name, "'labels':{" + labels + "}",
        "'spec':{" + spec + "},'status':{'allocatable':{" + allocatable + "}}");
  }

  // It is ours unless `spec` names another scheduler.
  void pod(const std::string& name, const std::string& metadata = "", const std::string& spec = "",
           const std::string& phase = "Pending") {
    const std::string whole = "'schedulerName':'quoin'" + (spec.empty() ? "" : "," + spec);
    put("pods", name, metadata, "'spec':{" + whole + "},'status':{'phase':'" + phase + "'}");
  }

  void erase(const std::string& kind, const std::string& uid) { watch(kind).erase(uid); }

  CacheChanges take() {
    CacheChanges changes = cache.take_changes();
    for (const auto& [name, nodes] : changes.node_sets) sets_[name] = nodes;
    return changes;
  }

  PodPlan plan(const std::string& uid) {
    take();
    return cache.plan_of(*cache.pod(uid));
  }

  std::vector<std::string> nodes_for(const std::string& uid) {
    const PodPlan planned = plan(uid);
    return sets_.at(planned.shape.affinity.node_set).value();
  }

  Cache cache;

 private:
  KubeWatch& watch(const std::string& kind) {
    return *std::ranges::find_if(watches_,
                                 [&](const KubeWatch& one) { return one.path.ends_with("/" + kind); });
  }

  std::vector<KubeWatch> watches_ = cache.watches();
  std::map<std::string, std::optional<std::vector<std::string>>> sets_;
};

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;
using testing::UnorderedElementsAre;

}  // namespace quoin::kube
