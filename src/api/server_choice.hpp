#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

// Which server a client talks to, and how it proves who it is.
namespace quoin::inline api {

// Where `serve` keeps its state unless told otherwise, and where it then listens.
std::filesystem::path default_state_folder();
std::filesystem::path socket_in(const std::filesystem::path& state_folder);
std::string address_of(const std::filesystem::path& state_folder);

// What the user gave. The environment fills in the rest.
struct ServerChoice {
  std::optional<std::string> address;
  std::optional<std::string> token;
  std::optional<std::string> ca_file;
};

// The first folder that has a socket, trying the user's own first. If none has, the user's own.
std::optional<std::filesystem::path> choose_state_folder(const std::optional<std::filesystem::path>& own,
                                                         const std::vector<std::filesystem::path>& shared);

// These throw InputError.
std::string chosen_address(const ServerChoice& choice);
std::optional<std::string> chosen_token(const ServerChoice& choice);
std::optional<std::string> chosen_ca_file(const ServerChoice& choice);

}  // namespace quoin::inline api
