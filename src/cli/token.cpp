#include <memory>

#include "base/format.hpp"
#include "base/parse.hpp"
#include "base/text.hpp"
#include "cli/client_options.hpp"
#include "cli/commands.hpp"
#include "exec/posix.hpp"
#include "report/table.hpp"

namespace quoin::cli {
namespace {

struct TokenOptions : ClientOptions {
  std::string action;
  std::optional<std::string> id;
  std::optional<std::string> user;
  std::optional<std::string> role;
  std::optional<std::string> expires;
  std::optional<std::string> note;
};

TokenRole read_token_role(const std::string& text) {
  for (const TokenRole role : {TokenRole::viewer, TokenRole::user, TokenRole::admin}) {
    if (to_string(role) == text) return role;
  }
  throw InputError(fmt::format("--role: {} is not viewer, user or admin", in_quotes(text)));
}

std::string run_token_create(const TokenOptions& options) {
  TokenOrder order{.account = options.user.value_or(""),
                   .role = read_token_role(options.role.value_or("user")),
                   .note = options.note.value_or("")};
  if (options.expires) order.lifetime = or_input_error(parse_positive_span(*options.expires), "--expires");
  const IssuedToken issued = Client(options.server).create_token(order);
  return options.json ? json_output(issued) : issued.secret + '\n';
}

std::string describe_token_expiry(const TokenView& token, Time now) {
  if (!token.expires) return "never";
  return *token.expires <= now ? "expired" : describe_time_until(*token.expires, now);
}

std::string run_token_list(const TokenOptions& options) {
  const std::vector<TokenView> tokens = Client(options.server).tokens();
  if (options.json) return json_output(tokens);
  if (tokens.empty()) return "No tokens.\n";
  Table table({{"ID"}, {"USER"}, {"ROLE"}, {"EXPIRES"}, {"NOTE"}});
  for (const TokenView& token : tokens) {
    table.add_row({token.id, printable(token.account), std::string(to_string(token.role)),
                   describe_token_expiry(token, wall_clock_now()), printable(token.note)});
  }
  return table.render();
}

std::string run_token_revoke(const TokenOptions& options) {
  if (!options.id) throw InputError("say which token, by the id that `quoin token list` shows");
  const TokenView token = Client(options.server).revoke_token(*options.id);
  if (options.json) return json_output(token);
  return fmt::format("Revoked token {} of {}.\n", token.id, printable(token.account));
}

int run_token(const TokenOptions& options) {
  if (options.id && options.action != "revoke") {
    throw InputError("only `token revoke` takes an id; name an account with --user");
  }
  if (options.action != "create" && (options.user || options.role || options.expires || options.note)) {
    throw InputError("--user, --role, --expires and --note are for `token create`");
  }
  if (options.action == "create") return print_output(run_token_create(options));
  if (options.action == "list") return print_output(run_token_list(options));
  if (options.action == "revoke") return print_output(run_token_revoke(options));
  throw InputError(fmt::format("{} is not create, list or revoke", in_quotes(options.action)));
}

}  // namespace

Command token_command() {
  auto options = std::make_shared<TokenOptions>();
  return client_command(
      "token", "Create, list or revoke tokens for using the server over TCP", options, run_token,
      {{"ACTION", "", "create, list or revoke", &options->action, true},
       {"ID", "", "The token to revoke", &options->id},
       {"--user", "NAME", "Whose it is (default: yours)", &options->user},
       {"--role", "ROLE", "viewer, user (the default) or admin", &options->role},
       {"--expires", "SPAN", "How long it lasts (default: until revoked)", &options->expires},
       {"--note", "TEXT", "What it is for", &options->note},
       options->json_argument()});
}

}  // namespace quoin::cli
