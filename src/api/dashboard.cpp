#include "api/dashboard.hpp"

#include "codec/codec.hpp"

namespace quoin::inline api {

std::string_view dashboard_page();  // The build makes it from web/dashboard.

void map_fields(Fields& field, SignInOrder& order) { QUOIN_FIELDS(field, order, lifetime, host); }

void map_fields(Fields& field, SignIn& sign_in) { QUOIN_FIELDS(field, sign_in, url, secret, expires); }

HttpResponse dashboard_response() {
  // The rest of the policy is in the page, beside the scripts that it names by their hashes.
  return {.body = std::string(dashboard_page()),
          .content_type = "text/html; charset=utf-8",
          .headers = {{"content-security-policy", "frame-ancestors 'none'"},
                      {"cross-origin-opener-policy", "same-origin"},
                      {"x-content-type-options", "nosniff"},
                      {"cache-control", "no-cache"}}};
}

}  // namespace quoin::inline api
