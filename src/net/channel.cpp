#include "net/channel.hpp"

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

namespace quoin::inline net {
namespace {

constexpr std::size_t kLengthBytes = 4;
constexpr std::size_t kLargestUpgradeAnswer = std::size_t{16} << 10;

std::size_t length_at_front(std::string_view bytes) {
  std::size_t length = 0;
  for (const char byte : bytes.substr(0, kLengthBytes))
    length = length << 8 | static_cast<unsigned char>(byte);
  return length;
}

class ChannelOpening : public std::enable_shared_from_this<ChannelOpening> {
 public:
  explicit ChannelOpening(OnChannel done) : done_(std::move(done)) { parser_.eager(true); }
  ChannelOpening(const ChannelOpening&) = delete;
  ChannelOpening& operator=(const ChannelOpening&) = delete;
  ~ChannelOpening() {
    if (stream_) stream_->close();
  }

  void start(EventLoop& loop, const ChannelRequest& request) {
    std::string text = fmt::format("GET {} HTTP/1.1\r\nhost: {}\r\nconnection: upgrade\r\nupgrade: quoin\r\n",
                                   request.target, request.server.authority());
    for (const auto& [name, value] : request.headers) text += fmt::format("{}: {}\r\n", name, value);
    dialing_ = dial(loop, request.server, request.pin, [this, text](auto dialed) {
      if (!dialed) return finish(tl::unexpected(dialed.error()));
      stream_ = *std::move(dialed);
      stream_->write(text + "\r\n", [](const Result<void>&) {});  // If it fails, so does the read.
      read();
    });
  }

 private:
  void read() {
    stream_->read([weak = weak_from_this()](const Result<std::string_view>& bytes) {
      if (const auto self = weak.lock()) bytes ? self->parse(*bytes) : self->fail(bytes.error());
    });
  }

  void parse(std::string_view bytes) {
    received_ += bytes;
    answer_size_ += bytes.size();
    boost::system::error_code error;
    received_.erase(0, parser_.put(boost::asio::buffer(received_), error));
    if (error && error != boost::beast::http::error::need_more) return fail("its answer is not HTTP");
    if (!parser_.is_done())
      return answer_size_ > kLargestUpgradeAnswer ? fail("its answer is too long") : read();
    const unsigned status = parser_.get().result_int();
    if (status == 101) return finish(std::make_shared<Channel>(std::move(stream_), std::move(received_)));
    fail(parser_.get().body(),
         status < 500 && status != static_cast<unsigned>(HttpStatus::too_many_requests));
  }

  void fail(std::string cause, bool refused = false) {
    finish(tl::unexpected(DialFailure{.cause = std::move(cause), .refused = refused}));
  }
  void finish(tl::expected<std::shared_ptr<Channel>, DialFailure> outcome) {
    std::exchange(done_, nullptr)(std::move(outcome));
  }

  OnChannel done_;
  Subscription dialing_;
  std::shared_ptr<Stream> stream_;
  std::string received_;
  std::size_t answer_size_ = 0;
  boost::beast::http::response_parser<boost::beast::http::string_body> parser_;
};

}  // namespace

Channel::Channel(std::shared_ptr<Stream> stream, std::string received)
    : stream_(std::move(stream)), received_(std::move(received)) {}

void Channel::start(Reader reader) {
  reader_ = std::move(reader);
  deliver();
}

void Channel::send(std::string_view message) {
  if (closed_ || !fault_.empty()) return;
  if (unsent_.size() + message.size() > kLargestMessage) {
    fault_ = "too much is waiting to be sent";
    return stream_->close();
  }
  for (int shift = 24; shift >= 0; shift -= 8) unsent_ += static_cast<char>(message.size() >> shift);
  unsent_ += message;
  flush();
}

void Channel::close() {
  closed_ = true;
  stream_->close();
}

void Channel::deliver() {
  const auto self = shared_from_this();  // The reader may drop the channel.
  std::string_view rest = received_;
  while (!closed_ && rest.size() >= kLengthBytes) {
    const std::size_t length = length_at_front(rest);
    if (length > kLargestMessage) return end("a message is too large");
    if (rest.size() < kLengthBytes + length) break;
    reader_.on_message(rest.substr(kLengthBytes, length));
    rest.remove_prefix(kLengthBytes + length);
  }
  if (closed_) return;
  received_.erase(0, received_.size() - rest.size());
  if (received_.empty()) received_.shrink_to_fit();
  stream_->read([weak = weak_from_this()](const Result<std::string_view>& bytes) {
    const auto channel = weak.lock();
    if (!channel) return;
    if (!bytes) return channel->end(bytes.error());
    channel->received_ += *bytes;
    channel->deliver();
  });
}

void Channel::flush() {
  if (writing_ || unsent_.empty()) return;
  writing_ = true;
  stream_->write(std::exchange(unsent_, {}), [weak = weak_from_this()](const Result<void>& written) {
    const auto channel = weak.lock();
    if (!channel) return;
    channel->writing_ = false;
    written ? channel->flush() : channel->end(written.error());
  });
}

void Channel::end(const std::string& cause) {
  if (closed_) return;
  close();
  if (reader_.on_end) reader_.on_end(fault_.empty() ? cause : fault_);
}

Subscription open_channel(EventLoop& loop, const ChannelRequest& request, OnChannel done) {
  auto opening = std::make_shared<ChannelOpening>(std::move(done));
  opening->start(loop, request);
  return opening;
}

}  // namespace quoin::inline net
