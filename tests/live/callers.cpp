#include "live/callers.hpp"

#include <pwd.h>
#include <unistd.h>

#include "base/text.hpp"

namespace quoin {
namespace {

LiveServer::Options shared_server_options(Words flags) {
  flags.insert(flags.end(), {"--emulate", "2x8", "--listen", "127.0.0.1:0", "--tls"});
  return {.flags = std::move(flags)};
}

}  // namespace

ActingAs::ActingAs(const std::string& account) {
  const passwd* user = getpwnam(account.c_str());
  if (user == nullptr || seteuid(user->pw_uid) != 0) throw std::runtime_error("cannot act as " + account);
}

ActingAs::~ActingAs() { ensure(seteuid(getuid()) == 0, "a test can become itself again"); }

SharedServer::SharedServer(Words flags) : LiveServer(shared_server_options(std::move(flags))) {
  permissions(dir.root(), std::filesystem::perms(0755));
}

std::string SharedServer::url() const { return std::string(trim(contents_of(state() / "url"))); }

HttpResponse SharedServer::send_as(const std::string& account, const HttpRequest& request) const {
  const ActingAs user(account);
  return or_input_error(HttpClient(address()).send(request), request.target);
}

HttpResponse SharedServer::send_with(const std::optional<std::string>& token, HttpRequest request) const {
  if (token) request.headers["authorization"] = "Bearer " + *token;
  return or_input_error(HttpClient(url(), ca_file()).send(request), request.target);
}

}  // namespace quoin
