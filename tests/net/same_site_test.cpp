#include "net/same_site.hpp"

#include <gtest/gtest.h>

namespace quoin {
namespace {

bool is_same_site(HttpHeaders headers, bool secure = false) {
  return check_same_site({.secure = secure}, {.headers = std::move(headers)}, {"localhost", "head"})
      .has_value();
}

TEST(SameSite, TakesAnyAddressOrOwnNameOnAnyPort) {
  for (const char* host : {"127.0.0.1:7700", "[::1]:9", "localhost:8080", "HEAD", "head.:1"})
    EXPECT_TRUE(is_same_site({{"host", host}})) << host;
  EXPECT_TRUE(is_same_site({}));
}

TEST(SameSite, RefusesAnotherNameUnlessACertificateVouchedForIt) {
  for (const char* host : {"other.example", "head.other.example:1", "127.0.0.1.other.example", "[", ":"})
    EXPECT_FALSE(is_same_site({{"host", host}})) << host;
  EXPECT_TRUE(is_same_site({{"host", "quoin.lab.example"}}, true));
}

TEST(SameSite, RefusesAPageFromElsewhereEvenOnAnotherPort) {
  for (const char* origin : {"https://other.example", "http://head:2", "http://head:10", "null"})
    EXPECT_FALSE(is_same_site({{"host", "head:1"}, {"origin", origin}})) << origin;
  EXPECT_TRUE(is_same_site({{"host", "head:1"}, {"origin", "http://head:1"}}));
  EXPECT_TRUE(is_same_site({{"host", "head:1"}, {"origin", "https://head:1"}}, true));
  EXPECT_FALSE(is_same_site({{"host", "head:1"}, {"origin", "http://head:1"}}, true));
}

}  // namespace
}  // namespace quoin
