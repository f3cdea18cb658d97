// The supervisor is a process that stands between the agent and a browser, so that no process of
// the browser outlives its job, even where the agent is killed.
//
// Its standard input is a socket to the agent. A byte from the agent is a signal for the program.
// When the socket closes, the supervisor kills all its descendants. It sends one wait status, an
// int, when the program's main process ends, and exits when no descendant is left.
#pragma once

namespace paddock::agent {

// The first argument with which the agent's program becomes a supervisor.
inline constexpr const char* kSuperviseCommand = "--supervise";

// The supervisor's main function. `command` is a program's path and arguments, ended by null.
// Where TMPDIR is set, the program gets a folder of its own in there, which goes when it does.
// `before_kill` is called while the program may still answer.
int Supervise(char** command, void (*before_kill)());

}  // namespace paddock::agent
