#include "agent/membership.hpp"
#include "agent/uplink.hpp"
#include "live/live_agent.hpp"

namespace quoin {
namespace {

// What an agent says as it gives up.
std::string failed_join(const HeadServer& server, const std::string& token, const std::string& name = "new",
                        const std::string& cluster = "1x8") {
  Background agent({"timeout", "30", quoin_binary(), "agent", "--state", server.dir.path("other"), "--server",
                    server.url(), "--token", token, "--name", name, "--emulate", cluster},
                   server.dir.path("other.log"));
  EXPECT_EQ(agent.wait(), 1);
  return server.contents("other.log");
}

// The server's answer to a request for a channel with these headers.
std::string channel_refusal(const HeadServer& server, HttpHeaders headers) {
  EventLoop loop;
  std::string refusal;
  const ChannelRequest request{*parse_url(server.url()), "", std::string(kAgentChannelPath),
                               std::move(headers)};
  const Subscription opening = open_channel(loop, request, [&](const auto& opened) {
    if (!opened) refusal = opened.error().cause;
    loop.stop();
  });
  loop.run();
  return refusal;
}

TEST(Joining, InvitePrintsTheCommandToRun) {
  const HeadServer server({"--tls"});
  EXPECT_THAT(
      server.run({"invite"}).out,
      testing::MatchesRegex("quoin agent --server https://127.0.0.1:[0-9]+ --token quoin-join[.0-9a-f]+\n"));
}

TEST(Joining, NeedsAServerThatListens) {
  EXPECT_THAT(LiveServer().run({"invite"}).err, HasSubstr("start it with --listen"));
}

TEST(Joining, RefusesAServerThatTheTokenDoesNotPin) {
  const HeadServer server({"--tls"});
  const HeadServer another({"--tls"});
  JoinToken token = *parse_join_token(server.invite());
  token.pin = parse_join_token(another.invite())->pin;

  EXPECT_THAT(failed_join(server, token.text()),
              HasSubstr("not from the authority that the join token pins"));
}

TEST(Joining, RefusesTokensThatAreUnknownExpiredOrUsedUp) {
  HeadServer server;
  const std::string brief = server.invite({.valid = 1ms});
  const std::string once = server.invite();
  const LiveAgent first(server, "ash", {"--emulate", "1x8"}, once);
  server.end_with(SIGKILL);
  server.start();

  EXPECT_THAT(failed_join(server, JoinToken{std::string(64, 'a')}.text()),
              HasSubstr("does not know the join token"));
  EXPECT_THAT(failed_join(server, brief), HasSubstr("has expired"));
  EXPECT_THAT(failed_join(server, once), HasSubstr("is used up"));
}

TEST(Joining, TheSameCommandWorksAgainOnTheSameMachine) {
  HeadServer server;
  const std::string token = server.invite();
  LiveAgent agent(server, "ash", {"--emulate", "1x8"}, token);
  agent.end_with(SIGKILL);
  std::filesystem::remove(agent.state() / "membership.json");  // As if it had died before it wrote this.

  agent.start({"--server", server.url(), "--token", token, "--name", "ash", "--emulate", "1x8"});

  EXPECT_NO_THROW(agent.await_connection());
}

TEST(Joining, ATakenNameNeedsAnInvitationMadeForIt) {
  HeadServer server;
  const LiveAgent old(server, "ash");
  EXPECT_THAT(failed_join(server, server.invite(), "ash"), HasSubstr("quoin invite --replace ash"));
  const std::string token = server.invite({.replace = "ash"});
  EXPECT_THAT(failed_join(server, token, "elm"), HasSubstr("for ash alone"));

  const Background successor({quoin_binary(), "agent", "--state", server.dir.path("new"), "--server",
                              server.url(), "--token", token, "--name", "ash", "--emulate", "1x4"},
                             server.dir.path("new.log"));

  await("the old one's refusal",
        [&] { return old.log().find("credential is not known") != std::string::npos; });
}

TEST(Joining, NoAgentSpeaksForAnothersNode) {
  HeadServer server;
  const LiveAgent agent(server, "ash-1");
  EXPECT_THAT(failed_join(server, server.invite(), "ash", "2x8"), HasSubstr("belongs to another machine"));
}

TEST(Joining, ACredentialIsGoodForOneNameAndIsStoredOnlyByItsAgent) {
  HeadServer server;
  const std::string token = server.invite();
  const LiveAgent ash(server, "ash", {"--emulate", "1x8"}, token);
  const LiveAgent elm(server, "elm");
  const std::string credential = agent::read_membership(ash.state())->credential;

  EXPECT_THAT(channel_refusal(server, {{kVersionHeader, std::to_string(kAgentProtocolVersion)},
                                       {kAgentHeader, "elm"},
                                       {kCredentialHeader, credential}}),
              HasSubstr("credential is not known"));
  using std::filesystem::perms;
  EXPECT_EQ(status(ash.state() / "membership.json").permissions(), perms::owner_read | perms::owner_write);
  const std::string stored = server.contents("state/quoin.db") + server.contents("state/quoin.db-wal");
  EXPECT_NE(stored.find("agent_credential"), std::string::npos);
  EXPECT_EQ(stored.find(credential), std::string::npos);
  EXPECT_EQ(stored.find(parse_join_token(token)->secret), std::string::npos);
}

TEST(Joining, RefusesAnotherVersionOfTheProtocol) {
  EXPECT_THAT(channel_refusal(HeadServer(), {{kVersionHeader, "99"}}), HasSubstr("speaks version '99'"));
}

}  // namespace
}  // namespace quoin
