#include "kube/learned/config_map.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "kube/learned/packed_snapshot.hpp"

namespace quoin {
namespace {

constexpr Duration kStoreLearnedEvery = 1min;
constexpr Duration kPatienceWithLearned = 10s;

Result<std::string> snapshot_in_config_map(const KubeReply& reply) {
  if (reply.status == 404) return "";
  if (!reply.ok()) return tl::unexpected(reply.message());
  boost::system::error_code absent;
  const boost::json::value map = boost::json::parse(reply.body, absent);
  const boost::json::value* packed = map.find_pointer("/binaryData/learned.zst", absent);
  if (packed == nullptr || !packed->is_string()) return "";
  return unpack_snapshot(packed->get_string());
}

}  // namespace

struct LearnedConfigMap::Parts : std::enable_shared_from_this<Parts> {
  Parts(EventLoop& event_loop, ApiServer& server, std::string maps, std::string map, KubeLog say)
      : loop(event_loop),
        api(server),
        collection(std::move(maps)),
        name(std::move(map)),
        log(std::move(say)) {}

  void finish_loading(const Result<std::string>& snapshot) {
    if (!loaded) return;
    if (!snapshot)
      log(fmt::format("what was learned cannot be read from ConfigMap {}: {}", name, snapshot.error()));
    std::exchange(loaded, nullptr)(snapshot.value_or(""));
  }

  // The first job's end is stored at once, and later ones are batched.
  void note_job_end(KubeStage& stage) {
    unstored = true;
    if (!store_timer) store_after(0s, stage);
  }

  void store_after(Duration delay, KubeStage& stage) {
    store_timer = loop.after(delay, [this, &stage] {
      if (!unstored) return store_timer.reset();
      store_after(kStoreLearnedEvery, stage);
      if (!writing) store(stage.engine().learned(stage.now()));
    });
  }

  void store(const std::string& snapshot) {
    unstored = false;
    const Result<std::string> packed = pack_snapshot(snapshot);
    if (!packed) return note_trouble(packed.error());
    boost::json::object map = {{"apiVersion", "v1"}, {"kind", "ConfigMap"}};
    map["metadata"].emplace_object()["name"] = name;
    map["binaryData"].emplace_object()["learned.zst"] = *packed;
    write({.method = "PUT",
           .path = collection + "/" + name,
           .body = boost::json::serialize(map),
           .urgent = false});
  }

  void write(const KubeRequest& request) {
    writing = true;
    api.send(request, [weak = weak_from_this(), request](const KubeReply& reply) {
      const auto self = weak.lock();
      if (!self) return;
      if (reply.status == 404 && request.method == "PUT")
        return self->write(
            {.method = "POST", .path = self->collection, .body = request.body, .urgent = false});
      self->writing = false;
      self->unstored |= !reply.ok();
      self->note_trouble(reply.ok() ? "" : reply.message());
    });
  }

  void note_trouble(const std::string& cause) {
    if (std::exchange(trouble, cause) != cause && !cause.empty())
      log(fmt::format("what was learned is not stored in ConfigMap {}: {}", name, cause));
  }

  EventLoop& loop;
  ApiServer& api;
  std::string collection;
  std::string name;
  KubeLog log;
  std::function<void(std::string)> loaded;
  bool unstored = false;
  bool writing = false;
  std::string trouble;
  Subscription load_timer;
  Subscription store_timer;
};

LearnedConfigMap::LearnedConfigMap(EventLoop& loop, ApiServer& api, std::string in_namespace, std::string name,
                       KubeLog log)
    : parts_(std::make_shared<Parts>(loop, api,
                                     "/api/v1/namespaces/" + std::move(in_namespace) + "/configmaps",
                                     std::move(name), std::move(log))) {}

LearnedConfigMap::~LearnedConfigMap() = default;

void LearnedConfigMap::load(std::function<void(std::string snapshot)> done) {
  parts_->loaded = std::move(done);
  parts_->load_timer =
      parts_->loop.after(kPatienceWithLearned, [this] { parts_->finish_loading(failure("no answer came")); });
  parts_->api.send({.method = "GET", .path = parts_->collection + "/" + parts_->name},
                   [weak = std::weak_ptr(parts_)](const KubeReply& reply) {
                     if (const auto parts = weak.lock()) parts->finish_loading(snapshot_in_config_map(reply));
                   });
}

void LearnedConfigMap::keep(KubeStage& stage) {
  stage.on_decision([weak = std::weak_ptr(parts_), &stage](const Decision& decision) {
    const auto parts = weak.lock();
    if (parts && std::holds_alternative<Close>(decision)) parts->note_job_end(stage);
  });
}

}  // namespace quoin
