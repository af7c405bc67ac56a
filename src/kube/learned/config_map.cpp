#include "kube/learned/config_map.hpp"

#include <boost/json/serialize.hpp>
#include <zstd.h>

#include "base/format.hpp"
#include "kube/client/json_view.hpp"

namespace quoin::kube::inline learned {
namespace {

constexpr Duration kStoreLearnedEvery = 1min;
constexpr Duration kPatienceWithLearned = 10s;
constexpr std::size_t kLargestPackedSnapshot = 1'000 << 10;  // A ConfigMap holds 1 MiB.
constexpr std::size_t kLargestSnapshot = 256 << 20;

Result<std::string> snapshot_in_config_map(const KubeReply& reply) {
  if (reply.status == 404) return "";
  if (!reply.ok()) return tl::unexpected(reply.message());
  const boost::json::value map = parse_reply(reply.body);
  const KubeJson packed = KubeJson(map)["binaryData"]["learned.zst"];
  return packed.value().is_string() ? unpack_snapshot(packed.view()) : "";
}

}  // namespace

LearnedConfigMap::LearnedConfigMap(EventLoop& loop, ApiServer& api, const std::string& in_namespace,
                                   std::string name, KubeLog log)
    : loop_(loop),
      api_(api),
      collection_("/api/v1/namespaces/" + in_namespace + "/configmaps"),
      name_(std::move(name)),
      log_(std::move(log)) {}

void LearnedConfigMap::load(std::function<void(std::string snapshot)> done) {
  loaded_ = std::move(done);
  load_timer_ = loop_.after(kPatienceWithLearned, [this] { finish_loading(failure("no answer came")); });
  api_.send({.method = "GET", .path = collection_ + "/" + name_},
            [this](const KubeReply& reply) { finish_loading(snapshot_in_config_map(reply)); });
}

void LearnedConfigMap::finish_loading(const Result<std::string>& snapshot) {
  if (!loaded_) return;
  if (!snapshot)
    log_(fmt::format("what was learned cannot be read from ConfigMap {}: {}", name_, snapshot.error()));
  std::exchange(loaded_, nullptr)(snapshot.value_or(""));
}

// The first job's end is stored at once, and later ones are batched.
void LearnedConfigMap::keep(Scheduler& scheduler) {
  scheduler.on_decision([this, &scheduler](const Decision& decision) {
    if (!std::holds_alternative<Close>(decision)) return;
    unstored_ = true;
    if (!store_timer_) store_after(0s, scheduler);
  });
}

void LearnedConfigMap::store_after(Duration delay, LiveDriver& driver) {
  store_timer_ = loop_.after(delay, [this, &driver] {
    if (!unstored_) return store_timer_.reset();
    store_after(kStoreLearnedEvery, driver);
    if (!writing_) store(driver.engine().learned(driver.now()));
  });
}

void LearnedConfigMap::store(const std::string& snapshot) {
  unstored_ = false;
  const Result<std::string> packed = pack_snapshot(snapshot);
  if (!packed) return note_trouble(packed.error());
  boost::json::object map = {{"apiVersion", "v1"}, {"kind", "ConfigMap"}};
  map["metadata"].emplace_object()["name"] = name_;
  map["binaryData"].emplace_object()["learned.zst"] = *packed;
  write({.method = "PUT",
         .path = collection_ + "/" + name_,
         .body = boost::json::serialize(map),
         .urgent = false});
}

void LearnedConfigMap::write(const KubeRequest& request) {
  writing_ = true;
  api_.send(request, [this, request](const KubeReply& reply) {
    if (reply.status == 404 && request.method == "PUT")
      return write({.method = "POST", .path = collection_, .body = request.body, .urgent = false});
    writing_ = false;
    unstored_ |= !reply.ok();
    note_trouble(reply.ok() ? "" : reply.message());
  });
}

void LearnedConfigMap::note_trouble(const std::string& cause) {
  if (std::exchange(trouble_, cause) != cause && !cause.empty())
    log_(fmt::format("what was learned is not stored in ConfigMap {}: {}", name_, cause));
}

Result<std::string> pack_snapshot(std::string_view snapshot) {
  std::string small(ZSTD_compressBound(snapshot.size()), '\0');
  const std::size_t size =
      ZSTD_compress(small.data(), small.size(), snapshot.data(), snapshot.size(), ZSTD_CLEVEL_DEFAULT);
  if (ZSTD_isError(size) != 0) return failure("{}", ZSTD_getErrorName(size));
  if (size > kLargestPackedSnapshot) {
    return failure("it takes {} compressed, and a ConfigMap holds under 1Mi",
                   describe_bytes(Bytes(static_cast<std::int64_t>(size))));
  }
  return to_base64(small.substr(0, size));
}

Result<std::string> unpack_snapshot(std::string_view packed) {
  const Result<std::string> small = from_base64(std::string(packed));
  if (!small) return failure("it is not base64");
  const std::size_t size = ZSTD_findFrameCompressedSize(small->data(), small->size());
  if (ZSTD_isError(size) != 0) return failure("{}", ZSTD_getErrorName(size));
  const auto whole = ZSTD_getFrameContentSize(small->data(), size);
  if (whole > kLargestSnapshot) return failure("its size is unknown, or too large");
  std::string snapshot(whole, '\0');
  const std::size_t result = ZSTD_decompress(snapshot.data(), snapshot.size(), small->data(), size);
  if (ZSTD_isError(result) != 0) return failure("{}", ZSTD_getErrorName(result));
  return snapshot;
}

}  // namespace quoin::kube::inline learned
