#include "codec/codec.hpp"
#include "live/callers.hpp"

namespace quoin {
namespace {

TEST(Dashboard, OpensALoopbackPortThatChecksTokenHostAndOrigin) {
  const LiveServer server;
  const SignIn sign_in = server.client().sign_in({});
  const auto status_with = [&](HttpHeaders headers) {
    headers.emplace("authorization", "Bearer " + sign_in.secret);
    return HttpClient(sign_in.url).send({"GET", "/v1/overview", "", std::move(headers)}).value().status;
  };

  EXPECT_THAT(sign_in.url, testing::StartsWith("http://127.0.0.1:"));
  EXPECT_EQ(status_with({{"host", "localhost:9"}, {"origin", "http://localhost:9"}}), HttpStatus::ok);
  EXPECT_EQ(status_with({{"authorization", "none"}}), HttpStatus::unauthorized);
  EXPECT_EQ(status_with({{"host", "other.example"}}), HttpStatus::forbidden);
  EXPECT_EQ(status_with({{"origin", "http://other.example"}}), HttpStatus::forbidden);

  const ProgramResult again = server.run({"dashboard"});
  EXPECT_THAT(again.out, testing::StartsWith(sign_in.url + "/#token=quoin_"));
  EXPECT_THAT(again.err, HasSubstr("ssh -N -L"));
  EXPECT_EQ(server.run({"dashboard", "--expires", "2d"}).status, 2);
}

TEST(Dashboard, ARemoteClientKeepsItsOwnAddressAndItsTokensExpiry) {
  const SharedServer server;
  const IssuedToken token = server.client().create_token({.lifetime = 10min});
  const SignIn sign_in =
      Client({.address = server.url(), .token = token.secret, .ca_file = server.ca_file()}).sign_in({});

  EXPECT_EQ(sign_in.url, server.url());
  EXPECT_EQ(sign_in.expires, token.token.expires);
}

TEST(Dashboard, OldLinksMakeRoomForNewOnesAndLeaveOtherTokensAlone) {
  const LiveServer server;
  const IssuedToken kept = server.client().create_token({});
  for (int links = 0; links < 25; ++links) server.client().sign_in({});

  EXPECT_EQ(server.client().tokens().size(), 21);
  EXPECT_THAT(server.client().tokens(), testing::Contains(testing::Field(&TokenView::id, kept.token.id)));
}

TEST(Top, PrintsOneFrameWithoutATerminal) {
  const LiveServer server;
  server.submit({"--gpus", "3"}, "after never");
  server.submit({"--pods", "2", "--gpus", "8"}, "true");

  const std::string frame = server.run({"top"}).out;
  EXPECT_THAT(frame, HasSubstr("16 GPUs (16 emulated): 3 allocated"));
  EXPECT_THAT(frame, HasSubstr("1 running, 1 waiting for 16 GPUs"));
  EXPECT_THAT(frame, HasSubstr("###....."));
  EXPECT_NE(from_json<Overview>(server.run({"top", "--json"}).out).waiting.at(0).reason, "");
}

TEST(Top, TakesOverATerminalAndGivesItBackAtQ) {
  const LiveServer server;
  constexpr const char* kTypeQ = R"(
import os, pty, sys
pid, terminal = pty.fork()
if pid == 0: os.execv(sys.argv[1], sys.argv[1:])
shown = b""
while b"q quits" not in shown: shown += os.read(terminal, 4096)
os.write(terminal, b"q")
while b"\x1b[?1049l" not in shown: shown += os.read(terminal, 4096)
print(shown.decode())
sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])))";
  const ProgramResult top =
      run_program({"/usr/bin/python3", "-c", kTypeQ, quoin_binary(), "top", "--server", server.address()});

  EXPECT_EQ(top.status, 0) << top.err;
  EXPECT_THAT(top.out, HasSubstr("node2"));
}

}  // namespace
}  // namespace quoin
