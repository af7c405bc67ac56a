#include "base/text.hpp"
#include "cli/commands.hpp"
#include "live/callers.hpp"

namespace quoin {
namespace {

Client client_with(const SharedServer& server, const std::string& token) {
  return Client(ServerChoice{.address = server.url(), .token = token, .ca_file = server.ca_file()});
}

ProgramResult run_remotely(const SharedServer& server, const std::string& variable, const Words& arguments) {
  Words command = {"env",
                   "QUOIN_TOKEN=",
                   "QUOIN_TOKEN_FILE=",
                   "QUOIN_SERVER=" + server.url(),
                   "QUOIN_CA=" + server.ca_file(),
                   variable,
                   quoin_binary()};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return run_program(command);
}

TEST(Token, WorksFromAFlagAVariableOrAFileAcrossRestartsUntilRevoked) {
  SharedServer server;
  const std::string printed = server.run({"token", "create", "--note", "laptop", "--expires", "2h"}).out;
  const std::string secret(trim(printed));
  const std::string from_file = "QUOIN_TOKEN_FILE=" + server.dir.write("token", printed);
  server.end_with(SIGKILL);
  server.start();

  EXPECT_THAT(run_remotely(server, from_file, {"nodes"}).out, HasSubstr("node2"));
  EXPECT_THAT(run_remotely(server, "QUOIN_TOKEN=wrong", {"nodes", "--token", secret}).out,
              HasSubstr("node2"));
  EXPECT_THAT(run_remotely(server, "QUOIN_TOKEN=", {"nodes"}).err, HasSubstr("needs a token"));
  EXPECT_THAT(server.run({"token", "list"}).out, testing::AllOf(HasSubstr("laptop"), Not(HasSubstr(secret))));

  const ProgramResult job = run_remotely(server, "QUOIN_TOKEN=" + secret, {"submit", "--", "true"});
  ASSERT_EQ(job.out, "1\n") << job.err;
  for (const auto& file : std::filesystem::recursive_directory_iterator(server.state())) {
    if (!file.is_regular_file()) continue;
    EXPECT_EQ(contents_of(file.path()).find(secret), std::string::npos) << file;
  }

  EXPECT_EQ(server.run({"token", "revoke", server.client().tokens().at(0).id}).status, 0);
  server.end_with(SIGKILL);
  server.start();
  const ProgramResult refused = run_remotely(server, from_file, {"nodes"});
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, HasSubstr("revoked"));
}

TEST(Token, AUserMakesAndSeesOnlyTheirOwnWithNoMoreRightsOrTime) {
  const SharedServer server;
  server.client().create_token({.account = "bin"});
  const IssuedToken first = server.client().create_token({.account = "daemon", .lifetime = 1h});
  Client user = client_with(server, first.secret);

  const auto refused = testing::ThrowsMessage<std::runtime_error>(HasSubstr("only an admin"));
  EXPECT_THAT([&] { user.create_token({.role = TokenRole::admin}); }, refused);
  EXPECT_THAT([&] { user.create_token({.account = "bin", .role = TokenRole::viewer}); }, refused);
  EXPECT_THROW(user.create_token({.lifetime = -1s}), InputError);
  EXPECT_EQ(user.create_token({}).token.expires, first.token.expires);
  EXPECT_EQ(user.create_token({.lifetime = 9h}).token.expires, first.token.expires);
  EXPECT_THAT(user.tokens(),
              testing::AllOf(testing::SizeIs(3), Each(testing::Field(&TokenView::account, "daemon"))));
  EXPECT_EQ(server.client().tokens().size(), 4);
}

TEST(Token, EveryCommandThatTalksToAServerTakesOne) {
  for (const cli::Command& command : cli::all_commands()) {
    const auto takes = [&](std::string_view flag) {
      return std::ranges::count(command.arguments, flag, &cli::Argument::name) > 0;
    };
    EXPECT_EQ(takes("--server"), takes("--token")) << command.name;
  }
}

}  // namespace
}  // namespace quoin
