#include "server/server.hpp"

#include <fcntl.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <sys/file.h>
#include <sys/resource.h>

#include <cerrno>

#include "agent/agent.hpp"
#include "api/client.hpp"
#include "base/format.hpp"
#include "server/controller.hpp"
#include "server/history_keeper.hpp"
#include "server/meter.hpp"
#include "server/routes/table.hpp"
#include "server/store_file.hpp"
#include "server/tokens.hpp"

namespace quoin {
namespace {

// The kernel drops the lock when its holder dies, so a crash leaves nothing to clean up.
FileDescriptor lock_state_folder(const Path& folder) {
  make_state_folder(folder);
  FileDescriptor lock = open_file(folder / "quoin.lock", O_RDWR | O_CREAT);
  if (flock(lock.get(), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno != EWOULDBLOCK) throw_errno("cannot lock " + folder.string());
  throw std::runtime_error(
      fmt::format("another server is using {}; stop it, or give this one its own --state", folder.string()));
}

// Each running pod costs a descriptor, and the usual limit is 1,024.
void raise_descriptor_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

spdlog::logger make_server_log(bool quiet) {
  spdlog::logger log("quoin", std::make_shared<spdlog::sinks::stderr_sink_st>());
  log.set_pattern("%Y-%m-%d %H:%M:%S.%e  %v");
  log.set_level(quiet ? spdlog::level::off : spdlog::level::info);
  return log;
}

std::string describe_machine(const Hello& hello) {
  std::int64_t gpus = 0;
  for (const NodeSpec& node : hello.nodes) gpus += node.gpus;
  return fmt::format("{} on {}", plural(gpus, hello.emulated ? "emulated GPU" : "GPU"),
                     plural(std::ssize(hello.nodes), "node"));
}

}  // namespace

class BuiltInLink : public AgentLink {
 public:
  explicit BuiltInLink(Agent& agent) : agent_(agent) {}

  void send(const Orders& orders) override { agent_.obey(orders); }
  void read_log(const LogQuery& query, LogReply reply) override { reply(agent_.read_log(query)); }

 private:
  Agent& agent_;
};

struct Server::Parts {
  explicit Parts(ServerOptions options)
      : lock(lock_state_folder(options.state_folder)),
        log(make_server_log(options.quiet)),
        load_cluster(std::move(options.load_cluster)),
        admins(std::move(options.admins)),
        store(store_in(options.state_folder)),
        history_keeper(loop, store, options.history_kept_for),
        controller(loop, store, load_cluster(),
                   [this](const std::string& line) { log.info(printable(line)); }),
        agent(loop, options.state_folder, std::move(options.machine),
              [this](const Report& report) { controller.hear(kBuiltInAgent, report); }) {
    const Hello hello = agent.hello();
    or_input_error(controller.connect(kBuiltInAgent, hello, built_in_link), "this machine");
    subscriptions.push_back(loop.serve_http(socket_in(options.state_folder), api_handler(site)));
    log.info(fmt::format("scheduling {}, at {}", describe_machine(hello), address_of(options.state_folder)));
  }

  void reload() {
    controller.reconfigure(load_cluster());
    log.info("the cluster file is reloaded");
  }

  FileDescriptor lock;
  spdlog::logger log;
  std::function<Cluster()> load_cluster;
  Admins admins;
  EventLoop loop;
  Store store;
  HistoryKeeper history_keeper;
  Controller controller;
  Meter meter{controller};
  Tokens tokens{store};
  Agent agent;
  BuiltInLink built_in_link{agent};
  Site site{.controller = controller,
            .store = store,
            .admins = admins,
            .tokens = tokens,
            .meter = meter,
            .reload = [this] { reload(); }};
  std::vector<Subscription> subscriptions;
  Subscription reload_signal;
};

Server::Server(ServerOptions options) {
  raise_descriptor_limit();
  parts_ = std::make_unique<Parts>(std::move(options));
}

Server::~Server() = default;

void Server::stop_on_signal(int signal) {
  parts_->subscriptions.push_back(parts_->loop.when_signalled(signal, [this] { stop(); }));
}

void Server::reload_on_signal(int signal) {
  parts_->reload_signal = parts_->loop.when_signalled(signal, [this, signal] {
    reload_on_signal(signal);
    try {
      parts_->reload();
    } catch (const InputError& error) {
      parts_->log.info(printable(fmt::format("{}; the earlier cluster file stays in force", error.what())));
    }
  });
}

void Server::run() {
  try {
    parts_->loop.run();
    parts_->controller.store_everything();
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(
        fmt::format("the server cannot go on: {}. Its jobs keep running.", error.what()));
  }
  parts_->log.info("stopped; running jobs carry on, and the next server will adopt them");
}

void Server::stop() { parts_->loop.stop(); }

}  // namespace quoin
