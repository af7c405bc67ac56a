#pragma once

#include <functional>
#include <memory>
#include <string>

#include "kube/stage.hpp"

namespace quoin {

// What the engine has learned, kept across restarts in one ConfigMap.
class LearnedConfigMap {
 public:
  LearnedConfigMap(EventLoop& loop, ApiServer& api, std::string in_namespace, std::string name, KubeLog log);
  LearnedConfigMap(const LearnedConfigMap&) = delete;
  LearnedConfigMap& operator=(const LearnedConfigMap&) = delete;
  ~LearnedConfigMap();

  // Always calls back. The snapshot is empty if there is none, or if it cannot be read.
  void load(std::function<void(std::string snapshot)> done);
  // From now on, stores it when jobs end, at most once a minute.
  void keep(KubeStage& stage);

 private:
  struct Parts;
  std::shared_ptr<Parts> parts_;
};

}  // namespace quoin
