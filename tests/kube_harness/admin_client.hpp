#pragma once

#include <boost/json/value.hpp>

#include <functional>
#include <memory>
#include <stop_token>
#include <string>

namespace quoin {

struct AdminAccess {
  std::string url;
  std::string ca_file;
  std::string token;
};

// One blocking connection to an API server. It shares no code with the client under test.
class AdminClient {
 public:
  struct Reply {
    long status = 0;  // Zero if none came.
    std::string body;

    [[nodiscard]] bool ok() const { return status / 100 == 2; }
  };

  explicit AdminClient(AdminAccess access);

  // A PATCH is a JSON merge patch.
  Reply send(const std::string& method, const std::string& path, const boost::json::value& body = {});

  // These throw unless the server agrees.
  boost::json::value get(const std::string& path) { return insist("GET", path, {}); }
  boost::json::value post(const std::string& path, const boost::json::value& body) {
    return insist("POST", path, body);
  }
  boost::json::value patch(const std::string& path, const boost::json::value& body) {
    return insist("PATCH", path, body);
  }
  // An object or a whole collection, with no grace period. What is already gone is no error.
  void remove(const std::string& path);

  // Passes on each line until the stream ends or is told to stop.
  void stream(const std::string& path, std::stop_token stop,
              const std::function<void(std::string_view)>& take);

 private:
  boost::json::value insist(const std::string& method, const std::string& path,
                            const boost::json::value& body);
  void prepare(const std::string& path);

  AdminAccess access_;
  std::unique_ptr<void, void (*)(void*)> curl_;
};

// The string at a JSON pointer, or an empty one.
std::string string_at(const boost::json::value& json, std::string_view pointer);

}  // namespace quoin
