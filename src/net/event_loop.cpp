// The only file that includes Asio or Beast.
#include "net/event_loop.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <optional>

#include "base/text.hpp"
#include "net/sockets.hpp"

namespace quoin {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using boost::system::error_code;
using Executor = asio::io_context::executor_type;
using Local = asio::local::stream_protocol;
using Socket = asio::basic_stream_socket<Local, Executor>;
using Timer = asio::steady_timer::rebind_executor<Executor>::other;

constexpr std::size_t kLargestBody = std::size_t{8} << 20;
constexpr Duration kClientPatience = 60s;
constexpr Duration kAcceptAgainAfter = 100ms;

// Asio may already have queued a completion when its source is dropped, so each one checks.
auto unless_dropped(const Subscription& source, Task task) {
  return [alive = std::weak_ptr(source), task = std::move(task)](error_code error, auto...) {
    if (!error && !alive.expired()) task();
  };
}

// One client. It lives for as long as a read, a handler or a write holds it.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Socket socket, Peer peer, HttpHandler handler)
      : socket_(std::move(socket)),
        deadline_(socket_.get_executor()),
        peer_(std::move(peer)),
        handler_(std::move(handler)) {}

  void read() {
    parser_.emplace();
    parser_->body_limit(kLargestBody);
    hang_up_if_slow();
    http::async_read(socket_, buffer_, *parser_,
                     [self = shared_from_this()](error_code error, std::size_t) { self->handle(error); });
  }

 private:
  void handle(error_code error) {
    if (error == http::error::body_limit) {
      write({.status = HttpStatus::too_large, .body = R"({"error":"the request is larger than 8 MiB"})"},
            false);
    }
    if (error) return;
    auto& message = parser_->get();
    HttpRequest request{.method = std::string(message.method_string()),
                        .target = std::string(message.target()),
                        .body = std::move(message.body())};
    for (const auto& field : message) {
      request.headers.emplace(lowercase(std::string(field.name_string())), std::string(field.value()));
    }
    handler_(peer_, std::move(request),
             [self = shared_from_this(), keep_alive = message.keep_alive()](HttpResponse response) {
               self->write(std::move(response), keep_alive);
             });
  }

  void write(HttpResponse response, bool keep_alive) {
    response_ = {};
    response_.result(static_cast<unsigned>(response.status));
    response_.set(http::field::content_type, response.content_type);
    for (const auto& [name, value] : response.headers) response_.set(name, value);
    response_.keep_alive(keep_alive);
    response_.body() = std::move(response.body);
    response_.prepare_payload();
    hang_up_if_slow();
    http::async_write(socket_, response_, [self = shared_from_this()](error_code error, std::size_t) {
      if (!error && self->response_.keep_alive()) self->read();
    });
  }

  void hang_up_if_slow() {
    deadline_.expires_after(kClientPatience);
    deadline_.async_wait([weak = weak_from_this()](error_code error) {
      if (const auto self = weak.lock(); self && !error) self->socket_.close();
    });
  }

  Socket socket_;
  Timer deadline_;
  Peer peer_;
  HttpHandler handler_;
  boost::beast::flat_buffer buffer_;
  std::optional<http::request_parser<http::string_body>> parser_;
  http::response<http::string_body> response_;
};

class Listener : public std::enable_shared_from_this<Listener> {
 public:
  Listener(const Executor& executor, std::filesystem::path path, HttpHandler handler)
      : acceptor_(executor), pause_(executor), path_(std::move(path)), handler_(std::move(handler)) {
    unlink(path_.c_str());
    try {
      acceptor_.open();
      acceptor_.bind(Local::endpoint(SocketName(path_).text()));
      chmod(path_.c_str(), 0666);
      acceptor_.listen();
    } catch (const boost::system::system_error& error) {
      throw std::runtime_error(
          fmt::format("cannot listen on {}: {}", path_.string(), error.code().message()));
    }
  }
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener() { unlink(path_.c_str()); }

  void accept() {
    acceptor_.async_accept([weak = weak_from_this()](error_code error, Socket socket) {
      if (const auto self = weak.lock()) self->welcome(error, std::move(socket));
    });
  }

 private:
  void welcome(error_code error, Socket socket) {
    if (error) {  // Out of descriptors, most likely. Trying again at once would spin.
      pause_.expires_after(kAcceptAgainAfter);
      pause_.async_wait(unless_dropped(shared_from_this(), [this] { accept(); }));
      return;
    }
    ucred credentials{};
    socklen_t size = sizeof credentials;
    if (getsockopt(socket.native_handle(), SOL_SOCKET, SO_PEERCRED, &credentials, &size) == 0) {
      std::make_shared<Connection>(std::move(socket), Peer{.uid = credentials.uid}, handler_)->read();
    }
    accept();
  }

  asio::basic_socket_acceptor<Local, Executor> acceptor_;
  Timer pause_;
  std::filesystem::path path_;
  HttpHandler handler_;
};

}  // namespace

struct EventLoop::Context {
  asio::io_context io{1};
};

EventLoop::EventLoop() : context_(std::make_unique<Context>()) {}
EventLoop::~EventLoop() = default;

void EventLoop::run() { context_->io.run(); }
void EventLoop::stop() { context_->io.stop(); }
void EventLoop::post(Task task) { asio::post(context_->io, std::move(task)); }

Subscription EventLoop::after(Duration delay, Task task) {
  auto timer = std::make_shared<Timer>(context_->io, delay);
  timer->async_wait(unless_dropped(timer, std::move(task)));
  return timer;
}

Subscription EventLoop::when_readable(int owned_descriptor, Task task) {
  using Descriptor = asio::posix::basic_stream_descriptor<Executor>;
  auto descriptor = std::make_shared<Descriptor>(context_->io, owned_descriptor);
  descriptor->async_wait(Descriptor::wait_read, unless_dropped(descriptor, std::move(task)));
  return descriptor;
}

Subscription EventLoop::when_signalled(int signal, Task task) {
  auto signals = std::make_shared<asio::basic_signal_set<Executor>>(context_->io, signal);
  signals->async_wait(unless_dropped(signals, std::move(task)));
  return signals;
}

Subscription EventLoop::serve_http(const std::filesystem::path& socket, HttpHandler handler) {
  auto listener = std::make_shared<Listener>(context_->io.get_executor(), socket, std::move(handler));
  listener->accept();
  return listener;
}

}  // namespace quoin
