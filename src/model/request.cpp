#include "model/request.hpp"

namespace quoin::inline model {

int JobRequest::pods() const {
  int total = 0;
  for (const PodGroup& group : groups) total += group.count;
  return total;
}

MilliGpus JobRequest::gpus() const {
  MilliGpus total;
  for (const PodGroup& group : groups) total += group.shape.gpus * group.count;
  return total;
}

const PodShape& JobRequest::shape_of_pod(int rank) const {
  auto group = groups.begin();
  for (; rank >= group->count && group + 1 != groups.end(); ++group) rank -= group->count;
  return group->shape;
}

Preemptible JobRequest::effective_preemptible() const {
  return preemptible == Preemptible::unset && checkpoint ? Preemptible::yes : preemptible;
}

bool JobRequest::resumes() const {
  return checkpoint && requeue && effective_preemptible() == Preemptible::yes;
}

}  // namespace quoin::inline model
