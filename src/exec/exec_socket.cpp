#include "exec/exec_socket.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <fstream>
#include <random>
#include <set>

#include "codec/codec.hpp"

namespace quoin::inline exec {

static void map_fields(Fields& field, ExecRequest& request) {
  QUOIN_FIELDS(field, request, command, directory, terminal);
}

static void map_fields(Fields& field, ExecReply& reply) { QUOIN_FIELDS(field, reply, refusal, status); }

namespace {

constexpr std::size_t kLargestPacket = std::size_t{256} << 10;
constexpr std::size_t kStreamCount = 3;

struct alignas(cmsghdr) StreamSpace {
  std::array<char, CMSG_SPACE(kStreamCount * sizeof(int))> bytes{};
};

std::string socket_name_prefix(const std::string& pod_name) { return fmt::format("quoin/pod/{}/", pod_name); }

// `verb` is bind or connect.
bool use_abstract_name(decltype(connect) verb, const FileDescriptor& socket, const std::string& name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::size_t length = name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  return verb(socket.get(), reinterpret_cast<const sockaddr*>(&address),
              offsetof(sockaddr_un, sun_path) + 1 + length) == 0;
}

FileDescriptor new_exec_socket() {
  FileDescriptor made(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!made.is_open()) throw_errno("cannot make a socket");
  return made;
}

std::set<std::string> abstract_names_from(const std::string& prefix) {
  std::set<std::string> names;
  std::ifstream table("/proc/net/unix");
  for (std::string line; std::getline(table, line);) {
    if (const std::size_t at = line.find(" @" + prefix); at != std::string::npos)
      names.insert(line.substr(at + 2));
  }
  return names;
}

bool send_packet(int socket, std::string text, const std::vector<int>& streams = {}) {
  iovec data{.iov_base = text.data(), .iov_len = text.size()};
  msghdr packet{.msg_iov = &data, .msg_iovlen = 1};
  StreamSpace space;
  if (streams.size() == kStreamCount) {
    packet.msg_control = space.bytes.data();
    packet.msg_controllen = space.bytes.size();
    cmsghdr* header = CMSG_FIRSTHDR(&packet);
    header->cmsg_len = CMSG_LEN(kStreamCount * sizeof(int));
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(header), streams.data(), kStreamCount * sizeof(int));
  }
  return sendmsg(socket, &packet, MSG_NOSIGNAL) >= 0;
}

template <typename T>
std::optional<T> receive_packet(int socket, std::vector<FileDescriptor>* streams = nullptr) {
  std::string text(kLargestPacket, '\0');
  iovec data{.iov_base = text.data(), .iov_len = text.size()};
  StreamSpace space;
  msghdr packet{.msg_iov = &data,
                .msg_iovlen = 1,
                .msg_control = space.bytes.data(),
                .msg_controllen = streams != nullptr ? space.bytes.size() : 0};
  const ssize_t size = recvmsg(socket, &packet, MSG_CMSG_CLOEXEC);
  if (size <= 0) return std::nullopt;
  if (streams != nullptr) {
    std::array<int, kStreamCount> numbers{};
    const cmsghdr* header = CMSG_FIRSTHDR(&packet);
    if (header == nullptr || header->cmsg_type != SCM_RIGHTS || header->cmsg_len != CMSG_LEN(sizeof numbers))
      return std::nullopt;
    std::memcpy(numbers.data(), CMSG_DATA(header), sizeof numbers);
    for (const int number : numbers) streams->emplace_back(number);
  }
  try {
    return from_json<T>(std::string_view(text).substr(0, size));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

std::optional<uid_t> ExecConnection::peer() const {
  ucred credentials{};
  socklen_t size = sizeof credentials;
  if (getsockopt(descriptor(), SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0) return std::nullopt;
  return credentials.uid;
}

bool ExecConnection::send(const ExecReply& reply) const { return send_packet(descriptor(), to_json(reply)); }

bool ExecConnection::send(const ExecRequest& request, const std::vector<int>& streams) const {
  return send_packet(descriptor(), to_json(request), streams);
}

bool ExecConnection::send_signal(int signal) const { return send_packet(descriptor(), to_json(signal)); }

std::optional<ExecReply> ExecConnection::receive_reply() const {
  return receive_packet<ExecReply>(descriptor());
}

std::optional<ExecRequest> ExecConnection::receive_request(std::vector<FileDescriptor>& streams) const {
  return receive_packet<ExecRequest>(descriptor(), &streams);
}

std::optional<int> ExecConnection::receive_signal() const { return receive_packet<int>(descriptor()); }

FileDescriptor listen_for_exec(const std::string& pod_name) {
  std::random_device random;
  FileDescriptor listener = new_exec_socket();
  const std::string name = fmt::format("{}{:08x}{:08x}", socket_name_prefix(pod_name), random(), random());
  if (!use_abstract_name(bind, listener, name) || listen(listener.get(), SOMAXCONN) != 0)
    throw_errno("cannot listen for quoin exec");
  return listener;
}

std::optional<ExecConnection> accept_exec(const FileDescriptor& listener) {
  FileDescriptor socket(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
  return socket.is_open() ? std::optional(ExecConnection(std::move(socket))) : std::nullopt;
}

// The connect does not block, so another user's socket that never accepts cannot stall the client.
std::optional<ExecConnection> connect_to_pod(const std::string& pod_name) {
  for (const std::string& name : abstract_names_from(socket_name_prefix(pod_name))) {
    FileDescriptor socket = new_exec_socket();
    if (!use_abstract_name(connect, socket, name)) continue;
    fcntl(socket.get(), F_SETFL, 0);
    ExecConnection connection(std::move(socket));
    if (connection.peer() == uid_t{0} || connection.peer() == geteuid()) return connection;
  }
  return std::nullopt;
}

}  // namespace quoin::inline exec
