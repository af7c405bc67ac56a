#include <gmock/gmock.h>

#include "net/http.hpp"

namespace quoin {
namespace {

TEST(Url, CarriesAnyNameInAPathOrAQuery) {
  const std::string name("a/b?c=d&e+f %41\xff\0é", 19);
  const HttpTarget target =
      parse_target("/v1//" + percent_encode(name) + "?user=" + percent_encode(name) + "&all");
  EXPECT_THAT(target.path, testing::ElementsAre("v1", name));
  EXPECT_EQ(target.query.at("user"), name);
  EXPECT_EQ(target.query.at("all"), "");
}

TEST(Url, KeepsWhatAClientDidNotEscape) {
  EXPECT_THAT(parse_target("/gpu[1-2]/a+b/100%/%zz").path,
              testing::ElementsAre("gpu[1-2]", "a+b", "100%", "%zz"));
}

TEST(Url, IsShownWithoutItsPassword) {
  EXPECT_EQ(split_url("https://ada:secret@a.test/metrics/").value().text(), "https://a.test:443/metrics");
  EXPECT_EQ(split_url("http://[::1]:9400/").value().text(), "http://[::1]:9400");
}

TEST(Url, MustBeHttp) {
  for (const char* text : {"a.test:9090", "ftp://a.test", "http://", "http://a.test:port"})
    EXPECT_FALSE(split_url(text)) << text;
}

}  // namespace
}  // namespace quoin
