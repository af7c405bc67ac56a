#pragma once

#include "core/state.hpp"

// What keeps a waiting job out of the line: a person's word, other jobs, or its array's limit.
namespace quoin {

Conditions first_conditions(State& state, const JobSubmitted& event);

// A prerequisite that has closed without finishing since the last pass, which the driver cannot know yet.
std::optional<JobId> just_let_down_by(const State& state, const std::vector<Prerequisite>& after);

// A job whose conditions are now met begins its wait in the line, and one whose are not gives up its seats.
void set_conditions(State& state, JobEntry& entry, Conditions conditions);

// Gives the turns that are free in the job's array, if it has one, to the tasks that are next.
void pass_turns(State& state, const Job& job);

// Tells the followers of a job that has left the table. Returns those that it has let down, for cancelling.
[[nodiscard]] std::vector<JobId> tell_followers(State& state, const Job& ended);

}  // namespace quoin
