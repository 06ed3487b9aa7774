/* The program as a child process, which gets each signal meant for it exactly once. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "format/layout.h"

#ifdef _WIN32
struct child {
    pid_t pid;
    void *process;
};
#else
struct child {
    pid_t pid;
    pid_t witness;
    int witness_socket;
    const int *streams; /* the program's standard three, or NULL for this process's own */
    int last_signal;    /* that would have ended this process, or 0 */
    sigset_t held;
    sigset_t original_mask;
    struct sigaction original_child_action;
};
#endif

/* Holds back the signals that would end the launcher. Call it first. */
void child_prepare(struct child *child);

/* Forks a helper, which keeps every descriptor that is open now. child_start() does so otherwise.
 */
void child_start_witness(struct child *child);

/* 0, or the errno with which the program failed to start. */
int child_start(struct child *child, char *const *arguments);

/* Says why, and gives the wait status that a shell would. */
int child_say_not_started(const char *program, int failure);

/* Starts the program and waits for it. False, after a message, if it could not be started. */
bool child_run_to_end(struct child *child, char *const *arguments, int *wait_status);

/* Passes signals on for up to `timeout_ns`. True, with the status, once the program has ended. */
bool child_wait(struct child *child, int64_t timeout_ns, int *wait_status);

/* Once the program has ended: sets `last_signal` if one has come. Not on Windows. */
void child_check_signals(struct child *child);

/* Puts the status into the recording. On Windows, a wait status is the exit code. */
void child_note_status(struct launch_file *launch, int wait_status);

/* Lets signals act on the launcher again. Those that came since the program ended are dropped. */
void child_release(struct child *child);
