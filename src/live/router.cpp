#include "live/router.hpp"

#include <algorithm>
#include <limits>

#include "api/messages.hpp"
#include "base/parse.hpp"

namespace quoin::inline live {

JobId ApiCall::job_id() const {
  const Result<std::int64_t> id = parse_integer(subject(), 1, std::numeric_limits<std::int64_t>::max() / 2);
  if (!id) throw no_such_job();
  return JobId(*id);
}

std::int64_t ApiCall::number(std::string_view key, std::int64_t least, std::int64_t most,
                             std::int64_t absent) const {
  const auto given = target.query.find(key);
  return given == target.query.end() ? absent
                                     : or_input_error(parse_integer(given->second, least, most), key);
}

bool path_matches(std::string_view pattern, const HttpTarget& target) {
  const auto fits = [](std::string_view wanted, const std::string& given) {
    return wanted == "*" || wanted == given;
  };
  return std::ranges::equal(split_list(pattern, "/"), target.path, fits);
}

void refusing_on_error(const Respond& respond, const std::function<void()>& task) {
  try {
    task();
  } catch (const Refused& refused) {
    HttpResponse response = reply(Refusal{refused.what()}, refused.status);
    if (refused.status == HttpStatus::unauthorized) response.headers["www-authenticate"] = "Bearer";
    respond(std::move(response));
  } catch (const InputError& error) {
    respond(reply(Refusal{error.what()}, HttpStatus::bad_request));
  } catch (const std::exception& error) {
    respond(reply(Refusal{error.what()}, HttpStatus::server_error));
  }
}

}  // namespace quoin::inline live
