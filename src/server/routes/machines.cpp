#include <array>

#include "server/gateway.hpp"
#include "server/routes/route.hpp"

namespace quoin {
namespace {

Answer make_invitation(const Call& call) {
  const InvitationOrder order = call.body.empty() ? InvitationOrder() : from_json<InvitationOrder>(call.body);
  return answer_with([issued = call.server.gateway.invite(order)] { return issued; }, HttpStatus::created);
}

constexpr std::array kMachineRoutes = {
    Route{"POST", "/v1/invitations", Clearance::admin, make_invitation},
};

}  // namespace

std::span<const Route> machine_routes() { return kMachineRoutes; }

}  // namespace quoin
