// The client by itself, against sockets and stand-in servers of the test's own.
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <array>
#include <future>

#include "codec/codec.hpp"
#include "live/live_server.hpp"

namespace quoin {
namespace {

TEST(FindingTheServer, PrefersTheUsersOwnAndThenTheSharedOnesInOrder) {
  const TempDir own;
  const TempDir server;
  const TempDir agent;
  const auto chosen = [&] { return choose_state_folder(own.root(), {server.root(), agent.root()}); };
  own.write("quoin.db", "");
  EXPECT_EQ(chosen(), own.root());
  EXPECT_EQ(choose_state_folder(std::nullopt, {server.root()}), std::nullopt);

  for (const TempDir* folder : {&agent, &server, &own}) {
    ASSERT_EQ(mknod(socket_in(folder->root()).c_str(), S_IFSOCK | 0600, 0), 0);
    EXPECT_EQ(chosen(), folder->root());
  }
  EXPECT_EQ(choose_state_folder(std::nullopt, {server.root(), agent.root()}), server.root());
}

TEST(SendingATokenInClear, IsOnlyForLoopback) {
  for (const char* address : {"http://127.0.0.1:7", "http://127.8.9.1", "http://localhost:7/",
                              "http://[::1]:7", "https://head.invalid", "unix:quoin.sock"}) {
    EXPECT_FALSE(travels_in_clear(address)) << address;
  }
  for (const char* address : {"http://head.invalid", "http://127.0.0.1.invalid", "http://192.0.2.1:7",
                              "http://127.0.0.1:7@head.invalid", "http://localhost.invalid", "http://"}) {
    EXPECT_TRUE(travels_in_clear(address)) << address;
  }
  // Making a client sends nothing.
  EXPECT_THAT([] { Client(ServerChoice{.address = "http://head.invalid", .token = "secret"}); },
              testing::ThrowsMessage<InputError>(HasSubstr("use https")));
}

// Takes submits on a socket, and hangs up on those that it is told not to answer.
class ForgetfulServer {
 public:
  ForgetfulServer() : listener_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    const timeval patience{.tv_sec = 20};
    setsockopt(listener_.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    sockaddr_un name{.sun_family = AF_UNIX};
    socket_in(dir_.root()).string().copy(name.sun_path, sizeof name.sun_path - 1);
    if (bind(listener_.get(), reinterpret_cast<sockaddr*>(&name), sizeof name) != 0) throw_errno("bind");
    listen(listener_.get(), 1);
  }

  [[nodiscard]] std::string address() const { return address_of(dir_.root()); }

  // Serves one connection, answering so many submits and dropping the next. Returns their keys.
  Words serve(int answers) {
    const FileDescriptor client(accept(listener_.get(), nullptr, nullptr));
    constexpr std::string_view kReply = "HTTP/1.1 201 Created\r\nContent-Length: 8\r\n\r\n{\"id\":7}";
    Words keys;
    for (std::optional<std::string> key = read_key(client); key; key = read_key(client)) {
      keys.push_back(*key);
      if (answers-- == 0) break;
      ::send(client.get(), kReply.data(), kReply.size(), MSG_NOSIGNAL);
    }
    return keys;
  }

 private:
  static std::optional<std::string> read_key(const FileDescriptor& client) {
    std::string request;
    for (char letter = 0;
         !request.ends_with('}') || std::ranges::count(request, '{') != std::ranges::count(request, '}');) {
      if (read(client.get(), &letter, 1) != 1) return std::nullopt;
      request += letter;
    }
    return from_json<Submission>(request.substr(request.find('{'))).key;
  }

  TempDir dir_;
  FileDescriptor listener_;
};

TEST(Submitting, RepeatsItsKeyUntilAnsweredAndKeepsTheConnection) {
  ForgetfulServer server;
  auto ids = std::async(std::launch::async, [&] {
    Client client(server.address());
    return std::array{client.submit({}).id, client.submit({}).id};
  });
  const Words lost = server.serve(0);
  const Words lost_again = server.serve(0);
  const Words answered = server.serve(2);

  EXPECT_EQ(ids.get()[0], JobId(7));
  ASSERT_EQ(answered.size(), 2);
  EXPECT_EQ(lost, Words{answered[0]});
  EXPECT_EQ(lost_again, lost);
  EXPECT_NE(answered[1], answered[0]);
}

}  // namespace
}  // namespace quoin
