#pragma once

#include <boost/asio/io_context.hpp>

#include "net/event_loop.hpp"

namespace quoin::inline net {

struct EventLoop::Context {
  boost::asio::io_context io{1};
};

using AsioExecutor = boost::asio::io_context::executor_type;

}  // namespace quoin::inline net
