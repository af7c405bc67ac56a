#include "server/rendezvous_ports.hpp"

#include <random>

#include "net/sockets.hpp"

namespace quoin::server {
namespace {

// Below torchrun's default of 29500, and the range from which Linux picks ports for outgoing connections.
constexpr int kFirstPort = 20000;
constexpr int kPortCount = 9000;

}  // namespace

// A random start keeps two servers on one machine out of each other's way.
RendezvousPorts::RendezvousPorts()
    : last_(kFirstPort + static_cast<int>(std::random_device()() % kPortCount)) {}

int RendezvousPorts::take(JobId job) {
  give_back(job);
  // If every port is taken one is shared, which harms only a job that uses it.
  for (int tried = 0; tried < kPortCount; ++tried) {
    last_ = kFirstPort + (last_ - kFirstPort + 1) % kPortCount;
    if (!taken_.contains(last_) && tcp_port_is_free(last_)) break;
  }
  by_job_[job] = *taken_.insert(last_);
  return last_;
}

void RendezvousPorts::track(const StoredJob& record) {
  give_back(record.job.id);
  if (record.is_seated()) by_job_[record.job.id] = *taken_.insert(record.latest->rendezvous.port);
}

void RendezvousPorts::give_back(JobId job) {
  if (const auto entry = by_job_.extract(job)) taken_.erase(taken_.find(entry.mapped()));
}

}  // namespace quoin::server
