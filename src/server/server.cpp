#include "server/server.hpp"

#include "agent/agent.hpp"
#include "api/client.hpp"
#include "base/format.hpp"
#include "server/controller.hpp"
#include "server/daemon.hpp"
#include "server/gateway.hpp"
#include "server/history_pruner.hpp"
#include "server/hook.hpp"
#include "server/hook_event.hpp"
#include "server/meter.hpp"
#include "server/routes/table.hpp"
#include "server/store_file.hpp"
#include "server/tokens.hpp"

namespace quoin {
namespace {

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
        log(make_daemon_log(options.quiet)),
        load_cluster(std::move(options.load_cluster)),
        admins(std::move(options.admins)),
        store(store_in(options.state_folder)),
        history_pruner(loop, store, options.history_kept_for),
        controller(loop, store, load_cluster(), log),
        agent(loop, options.state_folder, std::move(options.machine),
              [this](const Report& report) { controller.hear(kBuiltInAgent, report); }) {
    if (options.hook) start_hook(*options.hook);
    if (options.observe) controller.only_observe();
    Hello hello = agent.hello();
    if (options.listen) hello.host = options.listen->public_host();
    or_input_error(controller.connect(kBuiltInAgent, hello, built_in_link), "this machine");
    controller.hear(kBuiltInAgent, agent.use().everything());
    agent.use().on_change([this](const UseReport& use) { controller.hear(kBuiltInAgent, use); });
    if (options.listen) log("listening at " + gateway.listen(options.state_folder, *options.listen));
    subscriptions.push_back(listen_locally(loop, socket_in(options.state_folder),
                                           serve_http(loop, {.handle = api_handler(server)})));
    log(fmt::format("{} {}, at {}", options.observe ? "observing" : "scheduling", describe_machine(hello),
                    address_of(options.state_folder)));
  }

  void start_hook(const std::string& program) {
    hook.emplace(program, log);
    controller.on_notice([this](const JobNotice& notice) {
      if (const auto record = controller.jobs().find(notice.job))
        hook->send(hook_event(notice, *record, controller.now()));
    });
  }

  void reload() {
    controller.reconfigure(load_cluster());
    log("the cluster file is reloaded");
  }

  FileDescriptor lock;
  DaemonLog log;
  std::optional<Hook> hook;
  std::function<Cluster()> load_cluster;
  Admins admins;
  EventLoop loop;
  Store store;
  HistoryPruner history_pruner;
  Controller controller;
  Meter meter{controller};
  Tokens tokens{store};
  Agent agent;
  BuiltInLink built_in_link{agent};
  ServerContext server{.controller = controller,
            .store = store,
            .admins = admins,
            .tokens = tokens,
            .meter = meter,
            .gateway = gateway,
            .reload = [this] { reload(); }};
  Gateway gateway{loop, server, store, log};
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
      parts_->log(fmt::format("{}; the earlier cluster file stays in force", error.what()));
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
  parts_->log("stopped; running jobs carry on, and the next server will adopt them");
}

void Server::stop() { parts_->loop.stop(); }

}  // namespace quoin
