#include "kube_harness/admin_client.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <curl/curl.h>
#include <fmt/core.h>

namespace quoin {
namespace {

using TakeBytes = std::function<void(std::string_view)>;

std::size_t pass_bytes_on(char* data, std::size_t size, std::size_t count, void* take) {
  (*static_cast<TakeBytes*>(take))({data, size * count});
  return size * count;
}

int abort_if_stopped(void* stop, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return static_cast<std::stop_token*>(stop)->stop_requested() ? 1 : 0;
}

}  // namespace

AdminClient::AdminClient(AdminAccess access)
    : access_(std::move(access)), curl_(curl_easy_init(), curl_easy_cleanup) {}

void AdminClient::prepare(const std::string& path) {
  CURL* curl = curl_.get();
  curl_easy_reset(curl);
  curl_easy_setopt(curl, CURLOPT_URL, (access_.url + path).c_str());
  curl_easy_setopt(curl, CURLOPT_PROXY, "");
  curl_easy_setopt(curl, CURLOPT_CAINFO, access_.ca_file.c_str());
  curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
  curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
  curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, access_.token.c_str());
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, pass_bytes_on);
}

AdminClient::Reply AdminClient::send(const std::string& method, const std::string& path,
                                     const boost::json::value& body) {
  prepare(path);
  CURL* curl = curl_.get();
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
      curl_slist_append(nullptr, method == "PATCH" ? "Content-Type: application/merge-patch+json"
                                                   : "Content-Type: application/json"),
      curl_slist_free_all);
  Reply reply;
  TakeBytes take = [&](std::string_view bytes) { reply.body += bytes; };
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &take);
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method.c_str());
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, 60L);
  if (!body.is_null()) curl_easy_setopt(curl, CURLOPT_COPYPOSTFIELDS, boost::json::serialize(body).c_str());
  if (const CURLcode code = curl_easy_perform(curl); code != CURLE_OK)
    return {.body = curl_easy_strerror(code)};
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply.status);
  return reply;
}

boost::json::value AdminClient::insist(const std::string& method, const std::string& path,
                                       const boost::json::value& body) {
  const Reply reply = send(method, path, body);
  if (!reply.ok())
    throw std::runtime_error(fmt::format("{} {}: {} {}", method, path, reply.status, reply.body));
  return boost::json::parse(reply.body);
}

void AdminClient::remove(const std::string& path) {
  const Reply reply = send("DELETE", path, {{"gracePeriodSeconds", 0}, {"propagationPolicy", "Background"}});
  if (!reply.ok() && reply.status != 404)
    throw std::runtime_error(fmt::format("DELETE {}: {} {}", path, reply.status, reply.body));
}

void AdminClient::stream(const std::string& path, std::stop_token stop,
                         const std::function<void(std::string_view)>& take) {
  prepare(path);
  std::string unread;
  TakeBytes split = [&](std::string_view bytes) {
    unread += bytes;
    for (auto end = unread.find('\n'); end != std::string::npos; end = unread.find('\n')) {
      take(std::string_view(unread).substr(0, end));
      unread.erase(0, end + 1);
    }
  };
  CURL* curl = curl_.get();
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &split);
  curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, abort_if_stopped);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &stop);
  curl_easy_perform(curl);
}

std::string string_at(const boost::json::value& json, std::string_view pointer) {
  boost::system::error_code missing;
  const boost::json::value* found = json.find_pointer(pointer, missing);
  return found != nullptr && found->is_string() ? std::string(found->get_string()) : "";
}

}  // namespace quoin
