#include "api/server_choice.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "base/error.hpp"
#include "base/text.hpp"

namespace quoin::inline api {
namespace {

constexpr const char* kPackagedServerFolder = "/var/lib/quoin";
constexpr const char* kPackagedAgentFolder = "/var/lib/quoin-agent";
constexpr const char* kNoHome = "HOME is not set, so there is no default server: give --state or --server";

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr || *value == '\0' ? std::nullopt : std::optional<std::string>(value);
}

std::optional<std::filesystem::path> own_state_folder() {
  if (const auto state = variable("XDG_STATE_HOME")) return std::filesystem::path(*state) / "quoin";
  if (const auto home = variable("HOME")) return std::filesystem::path(*home) / ".local/state/quoin";
  return std::nullopt;
}

bool has_socket(const std::filesystem::path& state_folder) {
  std::error_code counts_as_absent;
  return is_socket(socket_in(state_folder), counts_as_absent);
}

std::string first_line_of(const std::string& file, std::string_view named_by) {
  std::ifstream stream(file);
  if (!stream) throw InputError(fmt::format("{}: cannot read {}: {}", named_by, file, std::strerror(errno)));
  std::string line;
  std::getline(stream, line);
  return line;
}

// It goes into a header, and is never quoted back.
std::string checked_token(std::string_view text, std::string_view source) {
  const std::string_view token = trim(text);
  if (token.empty() ||
      std::ranges::any_of(token, [](char letter) { return letter <= ' ' || letter > '~'; })) {
    throw InputError(fmt::format("{}: this is not a token as `quoin token create` prints it", source));
  }
  return std::string(token);
}

}  // namespace

std::filesystem::path default_state_folder() {
  if (const auto folder = own_state_folder()) return *folder;
  throw InputError(kNoHome);
}

std::filesystem::path socket_in(const std::filesystem::path& state_folder) {
  return state_folder / "quoin.sock";
}

std::string address_of(const std::filesystem::path& state_folder) {
  return "unix:" + socket_in(state_folder).string();
}

std::optional<std::filesystem::path> choose_state_folder(const std::optional<std::filesystem::path>& own,
                                                         const std::vector<std::filesystem::path>& shared) {
  if (own && has_socket(*own)) return own;
  const auto found = std::ranges::find_if(shared, has_socket);
  return found == shared.end() ? own : *found;
}

std::string chosen_address(const ServerChoice& choice) {
  if (choice.address) return *choice.address;
  if (const auto address = variable("QUOIN_SERVER")) return *address;
  const auto folder = choose_state_folder(own_state_folder(), {kPackagedServerFolder, kPackagedAgentFolder});
  if (!folder) throw InputError(kNoHome);
  return address_of(*folder);
}

std::optional<std::string> chosen_token(const ServerChoice& choice) {
  if (choice.token) return checked_token(*choice.token, "--token");
  if (const auto token = variable("QUOIN_TOKEN")) return checked_token(*token, "QUOIN_TOKEN");
  const auto file = variable("QUOIN_TOKEN_FILE");
  if (!file) return std::nullopt;
  return checked_token(first_line_of(*file, "QUOIN_TOKEN_FILE"), *file);
}

std::optional<std::string> chosen_ca_file(const ServerChoice& choice) {
  return choice.ca_file ? choice.ca_file : variable("QUOIN_CA");
}

}  // namespace quoin::inline api
