#include "net/http_server.hpp"

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include <optional>
#include <utility>

#include "base/text.hpp"
#include "net/peer_meter.hpp"
#include "net/uploads.hpp"

namespace quoin::inline net {
namespace {

namespace http = boost::beast::http;

// Closing on unread bytes resets the connection, and the client might never see why it was refused.
constexpr Duration kLingerAfterRefusal = 1s;
// A request that holds no more memory than this is never dropped for another's sake.
constexpr std::size_t kSmallRequest = std::size_t{64} << 10;

struct SharedService : HttpService {
  EventLoop& loop;
  PeerMeter meter;
  Uploads uploads{limits.upload_bytes};
};

std::string describe_limit(std::size_t bytes) {
  return bytes >= 1 << 20 ? fmt::format("{} MiB", bytes >> 20) : fmt::format("{} KiB", bytes >> 10);
}

std::string response_text(const HttpResponse& response, bool keep_alive) {
  const auto status = static_cast<unsigned>(response.status);
  std::string text =
      fmt::format("HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nConnection: {}\r\n", status,
                  std::string(http::obsolete_reason(http::int_to_status(status))), response.content_type,
                  response.body.size(), keep_alive ? "keep-alive" : "close");
  for (const auto& [name, value] : response.headers) text += fmt::format("{}: {}\r\n", name, value);
  return text + "\r\n" + response.body;
}

// One client. It lives for as long as a read, a handler or a write holds it.
class HttpConnection : public std::enable_shared_from_this<HttpConnection> {
 public:
  HttpConnection(std::shared_ptr<SharedService> service, Peer peer, std::shared_ptr<Stream> stream)
      : service_(std::move(service)),
        limits_(service_->limits),
        peer_(std::move(peer)),
        peer_name_(peer_.uid ? std::to_string(*peer_.uid) : peer_.address),
        stream_(std::move(stream)),
        place_(service_->meter.connect(peer_name_, std::chrono::steady_clock::now())) {}
  HttpConnection(const HttpConnection&) = delete;
  HttpConnection& operator=(const HttpConnection&) = delete;
  ~HttpConnection() { service_->meter.disconnect(peer_name_); }

  void await_request() {
    if (place_ > 2 * limits_.connections) return;  // Even a refusal takes a descriptor for a while.
    parser_.emplace();
    parser_->header_limit(limits_.header_bytes);
    parser_->body_limit(limits_.body_bytes);
    body_limit_ = limits_.body_bytes;
    request_.reset();
    hang_up_after(place_ > limits_.connections ? kLingerAfterRefusal : limits_.patience);
    parse();
  }

 private:
  void parse() {
    while (!parser_->is_done()) {
      boost::system::error_code error = http::error::need_more;
      if (!received_.empty()) received_.erase(0, parser_->put(boost::asio::buffer(received_), error));
      // The parser would reserve all that was announced, whether or not it comes.
      if (request_) request_->body += std::exchange(parser_->get().body(), {});
      if (error == http::error::header_limit) {
        return refuse(HttpStatus::headers_too_large,
                      "the request's headers are larger than " + describe_limit(limits_.header_bytes));
      }
      if (error == http::error::body_limit || received_.size() > body_limit_ + limits_.header_bytes) {
        return refuse_body();
      }
      if (error == http::error::need_more) return await_more();
      if (error) return refuse(HttpStatus::bad_request, "the request is not HTTP/1.1");
      if (parser_->is_header_done() && !request_ && !admit()) return;
    }
    upload_.reset();
    received_.shrink_to_fit();
    service_->upgrade && parser_->upgrade() && request_->headers["upgrade"] == "quoin" ? upgrade() : handle();
  }

  void await_more() {
    upload_.reset();
    const std::size_t held = received_.capacity() + (request_ ? request_->body.capacity() : 0);
    if (held > kSmallRequest) {
      upload_ = service_->uploads.hold(held, [this] {
        answer_with_refusal(HttpStatus::too_many_requests,
                            "too many large requests are arriving, and this one stalled for longest");
      });
    }
    read();
  }

  void read() {
    stream_->read([self = shared_from_this()](const Result<std::string_view>& bytes) {
      if (!bytes) return;
      if (self->refused_) return self->read();
      self->received_ += *bytes;
      self->parse();
    });
  }

  // Judges a request by its headers, before its body is read.
  bool admit() {
    const auto& message = parser_->get();
    request_ = {.method = std::string(message.method_string()), .target = std::string(message.target())};
    for (const auto& field : message) {
      request_->headers.emplace(lowercase(std::string(field.name_string())), std::string(field.value()));
    }
    const std::uint64_t announced = parser_->content_length().value_or(0);
    const bool may_be_large = parser_->chunked() || announced > limits_.strangers_body_bytes;
    if (may_be_large && service_->knows && !service_->knows(peer_, *request_)) {
      body_limit_ = limits_.strangers_body_bytes;
      parser_->body_limit(body_limit_);
    }
    if (place_ > limits_.connections) {
      refuse(HttpStatus::too_many_requests,
             fmt::format("you have more than {} connections", limits_.connections));
    } else if (!service_->meter.admit_request(peer_name_, limits_.requests_per_second,
                                              std::chrono::steady_clock::now())) {
      refuse(HttpStatus::too_many_requests,
             fmt::format("you made more than {} requests in a second", limits_.requests_per_second));
    } else if (announced > body_limit_) {
      refuse_body();
    } else {
      return true;
    }
    return false;
  }

  void handle() {
    hang_up_after(limits_.patience);
    service_->handle(peer_, *std::move(request_),
                     [self = shared_from_this()](const HttpResponse& response) { self->answer(response); });
  }

  void upgrade() {
    auto take = service_->upgrade(peer_, *request_);
    if (!take) return answer(take.error());
    stream_->write("HTTP/1.1 101 Switching Protocols\r\nConnection: upgrade\r\nUpgrade: quoin\r\n\r\n",
                   [self = shared_from_this(), take = *std::move(take)](const Result<void>& written) {
                     self->deadline_.reset();
                     if (written) take(std::make_shared<Channel>(self->stream_, std::move(self->received_)));
                   });
  }

  void answer(const HttpResponse& response) {
    hang_up_after(limits_.patience);
    stream_->write(response_text(response, parser_->keep_alive()),
                   [self = shared_from_this()](const Result<void>& written) {
                     if (written && self->parser_->keep_alive()) self->await_request();
                   });
  }

  void refuse_body() {
    refuse(HttpStatus::too_large,
           fmt::format("the request is larger than {}{}", describe_limit(body_limit_),
                       body_limit_ < limits_.body_bytes ? ", and has no valid token" : ""));
  }

  void refuse(HttpStatus status, std::string_view cause) {
    answer_with_refusal(status, cause);
    read();
  }

  // Lets go of what has arrived. Whatever is read from now on is discarded.
  void answer_with_refusal(HttpStatus status, std::string_view cause) {
    refused_ = true;
    upload_.reset();
    request_.reset();
    std::string().swap(received_);
    HttpResponse response{.status = status, .body = fmt::format(R"({{"error":"{}"}})", cause)};
    if (status == HttpStatus::too_many_requests) response.headers.emplace("retry-after", "1");
    hang_up_after(kLingerAfterRefusal);
    stream_->write(response_text(response, false), [self = shared_from_this()](const Result<void>&) {});
  }

  void hang_up_after(Duration patience) {
    deadline_ = service_->loop.after(patience, [this] { stream_->close(); });
  }

  std::shared_ptr<SharedService> service_;
  const HttpLimits& limits_;
  Peer peer_;
  std::string peer_name_;
  std::shared_ptr<Stream> stream_;
  int place_;  // Among its peer's connections, when it came.
  Subscription deadline_;
  std::string received_;
  std::optional<http::request_parser<http::string_body>> parser_;
  std::optional<HttpRequest> request_;
  std::size_t body_limit_ = 0;
  Subscription upload_;
  bool refused_ = false;
};

}  // namespace

OnAccepted serve_http(EventLoop& loop, HttpService service) {
  auto shared = std::make_shared<SharedService>(SharedService{std::move(service), loop});
  return [shared](Peer peer, std::shared_ptr<Stream> stream) {
    std::make_shared<HttpConnection>(shared, std::move(peer), std::move(stream))->await_request();
  };
}

}  // namespace quoin::inline net
