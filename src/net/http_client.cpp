#include "net/http_client.hpp"

#include <curl/curl.h>

#include <cstring>
#include <thread>

#include "base/format.hpp"
#include "base/text.hpp"
#include "net/endpoint.hpp"
#include "net/sockets.hpp"

namespace quoin::inline net {
namespace {

constexpr std::string_view kUnixScheme = "unix:";
constexpr long kTimeoutSeconds = 60;
constexpr Duration kConnectPatience = 2s;
constexpr Duration kConnectAgainAfter = 10ms;

std::size_t append_to_body(char* data, std::size_t size, std::size_t count, void* body) {
  static_cast<std::string*>(body)->append(data, size * count);
  return size * count;
}

// libcurl says only that it could not connect. The system knows why.
std::string cause_of(CURL* curl, CURLcode code) {
  long system_error = 0;
  curl_easy_getinfo(curl, CURLINFO_OS_ERRNO, &system_error);
  if (code == CURLE_COULDNT_CONNECT && system_error != 0)
    return std::strerror(static_cast<int>(system_error));
  if (code == CURLE_PEER_FAILED_VERIFICATION) return "its certificate is not trusted, or is for another name";
  return curl_easy_strerror(code);
}

// libcurl asks no resolver for localhost.
bool names_loopback(const std::string& address) {
  const std::optional<HttpUrl> url = split_url(address);
  return url && (url->host == "[::1]" || is_loopback(url->host));
}

bool got_through(CURL* curl, CURLcode code) {
  long bytes_sent = 0;
  curl_easy_getinfo(curl, CURLINFO_REQUEST_SIZE, &bytes_sent);
  return bytes_sent > 0 || code == CURLE_SEND_ERROR || code == CURLE_RECV_ERROR || code == CURLE_GOT_NOTHING;
}

using HeaderList = std::unique_ptr<curl_slist, void (*)(curl_slist*)>;

HeaderList list_headers(const HttpHeaders& headers) {
  // An empty Expect saves a round trip before a large body.
  curl_slist* list =
      curl_slist_append(curl_slist_append(nullptr, "Content-Type: application/json"), "Expect:");
  for (const auto& [name, value] : headers) {
    list = curl_slist_append(list, fmt::format("{}: {}", name, value).c_str());
  }
  return {list, curl_slist_free_all};
}

void read_status_and_headers(CURL* curl, HttpResponse& response) {
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  response.status = static_cast<HttpStatus>(status);
  for (curl_header* header = curl_easy_nextheader(curl, CURLH_HEADER, -1, nullptr); header != nullptr;
       header = curl_easy_nextheader(curl, CURLH_HEADER, -1, header)) {
    response.headers[lowercase(header->name)] = header->value;
  }
  if (auto type = response.headers.extract("content-type")) response.content_type = std::move(type.mapped());
}

}  // namespace

bool travels_in_clear(const std::string& address) {
  return address.starts_with("http://") && !names_loopback(address);
}

HttpClient::HttpClient(const std::string& address, std::optional<std::string> ca_file)
    : ca_file_(std::move(ca_file)), curl_(curl_easy_init(), curl_easy_cleanup) {
  if (!curl_) throw std::runtime_error("cannot start libcurl");
  if (address.starts_with(kUnixScheme) && address.size() > kUnixScheme.size()) {
    socket_ = address.substr(kUnixScheme.size());
    base_url_ = "http://localhost";
  } else if (address.starts_with("http://") || address.starts_with("https://")) {
    base_url_ = address.substr(0, address.find_last_not_of('/') + 1);
    on_this_machine_ = names_loopback(address);
  } else {
    throw InputError(
        fmt::format("'{}' is not a server's address: give unix:PATH or a URL", printable(address)));
  }
}

Result<HttpResponse> HttpClient::send(const HttpRequest& request, Repeating repeating) {
  const auto deadline = std::chrono::steady_clock::now() + kConnectPatience;
  HttpResponse response;
  int code = perform(request, repeating, response);
  // Nothing was sent, so even a submit is safe to repeat.
  while (code == CURLE_COULDNT_CONNECT && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(kConnectAgainAfter);
    code = perform(request, repeating, response);
  }
  reached_ = reached_ || got_through(curl_.get(), static_cast<CURLcode>(code));
  if (code != CURLE_OK) return tl::unexpected(cause_of(curl_.get(), static_cast<CURLcode>(code)));
  read_status_and_headers(curl_.get(), response);
  return response;
}

int HttpClient::perform(const HttpRequest& request, Repeating repeating, HttpResponse& response) {
  CURL* curl = curl_.get();
  curl_easy_reset(curl);
  std::optional<SocketName> socket;
  if (socket_) curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, socket.emplace(*socket_).text().c_str());
  if (on_this_machine_) curl_easy_setopt(curl, CURLOPT_PROXY, "");  // A proxy would see the token.
  if (ca_file_) {
    curl_easy_setopt(curl, CURLOPT_CAINFO, ca_file_->c_str());
    curl_easy_setopt(curl, CURLOPT_CAPATH, nullptr);
  }
  const HeaderList headers = list_headers(request.headers);
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_URL, (base_url_ + request.target).c_str());
  curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);  // A name may be "..".
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  if (request.method != "GET") {
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.data());
    // If a kept connection breaks, libcurl sends the request again, unasked.
    if (repeating == Repeating::harms) curl_easy_setopt(curl, CURLOPT_FRESH_CONNECT, 1L);
  }
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, kTimeoutSeconds);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, append_to_body);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &response.body);
  return curl_easy_perform(curl);
}

}  // namespace quoin::inline net
