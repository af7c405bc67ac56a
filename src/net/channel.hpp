#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "net/stream.hpp"

namespace quoin::inline net {

constexpr std::size_t kLargestMessage = std::size_t{64} << 20;

// Whole messages both ways, in order, each sent after its length in four bytes. Dropping it hangs up.
class Channel : public std::enable_shared_from_this<Channel> {
 public:
  struct Reader {
    std::function<void(std::string_view message)> on_message;
    std::function<void(const std::string& cause)> on_end;  // Called once, and never from within send().
  };

  // `received` is what has been read from the stream already.
  Channel(std::shared_ptr<Stream> stream, std::string received);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel() { stream_->close(); }

  // Messages may arrive before this returns.
  void start(Reader reader);
  // Never blocks. If the other end falls too far behind, the channel ends.
  void send(std::string_view message);
  // So much waits to be sent that whatever can be put off should be.
  [[nodiscard]] bool is_congested() const { return unsent_.size() > kLargestMessage / 8; }
  // Hangs up, and calls the reader no more.
  void close();

  [[nodiscard]] std::string local_address() const { return stream_->local_address(); }

 private:
  void deliver();
  void flush();
  void end(const std::string& cause);

  std::shared_ptr<Stream> stream_;
  Reader reader_;
  std::string received_;
  std::string unsent_;
  std::string fault_;
  bool writing_ = false;
  bool closed_ = false;
};

struct ChannelRequest {
  Endpoint server;
  std::string pin;
  std::string target;
  HttpHeaders headers;
};

using OnChannel = std::function<void(tl::expected<std::shared_ptr<Channel>, DialFailure>)>;

// Asks for a channel by HTTP Upgrade. If the server refuses, the cause is the body of its answer.
[[nodiscard]] Subscription open_channel(EventLoop& loop, const ChannelRequest& request, OnChannel done);

}  // namespace quoin::inline net
