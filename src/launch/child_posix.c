/* Starts the program, and passes signals on to it. */
#include "launch/child.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "launch/launch.h"
#include "launch/message.h"

enum {
    EXIT_NOT_RUNNABLE = 126,
    EXIT_NOT_FOUND = 127,
};

/* Faults and job control must act on the launcher itself. It holds back all other signals. */
static const int NOT_HELD[] = {SIGSEGV, SIGBUS,  SIGFPE,  SIGILL,  SIGTRAP,
                               SIGSYS,  SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT};

/* The members of a group get its signal one after another, and `timeout` sends to the launcher
 * first and to the group just after. */
static const struct timespec GROUP_PATIENCE = {0, 20 * MILLISECOND};

static const struct timespec NO_WAIT = {0, 0};

void child_prepare(struct child *child)
{
    *child = (struct child){.witness_socket = -1};
    sigfillset(&child->held);
    for (size_t i = 0; i < COUNT_OF(NOT_HELD); i++)
        sigdelset(&child->held, NOT_HELD[i]);
    sigprocmask(SIG_BLOCK, &child->held, &child->original_mask);
    /* If this was inherited as ignored, the exit status would be thrown away. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &child->original_child_action);
}

/* Real-time signals queue, so several of one number may be pending. */
static bool take_all(int number, const struct timespec *patience)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, number);
    bool has_come = sigtimedwait(&wanted, NULL, patience) == number;
    while (has_come && sigtimedwait(&wanted, NULL, &NO_WAIT) == number)
        ;
    return has_come;
}

/* Nothing in a signal says whether it went to the whole process group, and so to the program too.
 * This idle member of the group can tell: it says whether it got the same one. */
static _Noreturn void be_witness(int socket)
{
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++) {
        if (descriptor != socket)
            close(descriptor);
    }
    unsigned char number;
    while (read(socket, &number, 1) == 1) {
        bool seen = take_all(number, &GROUP_PATIENCE);
        if (write(socket, &seen, 1) != 1)
            break;
    }
    _exit(0);
}

void child_start_witness(struct child *child)
{
    int sockets[2];
    if (child->witness || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return;
    child->witness = fork();
    if (child->witness == 0) {
        close(sockets[0]);
        be_witness(sockets[1]);
    }
    close(sockets[1]);
    child->witness_socket = sockets[0];
}

static bool went_to_group(const struct child *child, int number)
{
    bool seen = false;
    return write(child->witness_socket, &(unsigned char){(unsigned char)number}, 1) == 1 &&
           read(child->witness_socket, &seen, 1) == 1 && seen;
}

static void pass_on(const struct child *child, const siginfo_t *signal)
{
    int number = signal->si_signo;
    if (signal->si_code == SI_QUEUE) {
        sigqueue(child->pid, number, signal->si_value);
        return;
    }
    bool to_group = went_to_group(child, number);
    /* The group's copy may be a second one, still pending here. */
    if (to_group)
        take_all(number, &NO_WAIT);
    if (!to_group || getpgid(child->pid) != getpgrp())
        kill(child->pid, number);
}

static _Noreturn void become_program(const struct child *child, char *const *arguments, int report)
{
    sigaction(SIGCHLD, &child->original_child_action, NULL);
    sigprocmask(SIG_SETMASK, &child->original_mask, NULL);
    for (int stream = 0; child->streams && stream <= STDERR_FILENO; stream++)
        dup2(child->streams[stream], stream);
    execvp(arguments[0], arguments);
    int failure = errno;
    _exit(write(report, &failure, sizeof failure) < 0 ? 126 : 127);
}

int child_start(struct child *child, char *const *arguments)
{
    child_start_witness(child);
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return errno;
    child->pid = fork();
    if (child->pid == 0)
        become_program(child, arguments, report[1]);
    int failure = child->pid < 0 ? errno : 0;
    close(report[1]);
    if (!failure && read(report[0], &failure, sizeof failure) > 0)
        waitpid(child->pid, NULL, 0);
    close(report[0]);
    return failure;
}

int child_say_not_started(const char *program, int failure)
{
    bool exists = access(program, F_OK) == 0;
    if (failure != ENOENT)
        message("can't run %s: %s.", program, strerror(failure));
    else if (strchr(program, '/'))
        message(exists ? "can't run %s: its interpreter was not found. Check its first line."
                       : "%s was not found. Check the path.",
                program);
    else if (exists)
        message("%s was not found on the PATH. For the file in this folder, write ./%s.", program,
                program);
    else
        message("%s was not found on the PATH. Check its name, or give its path.", program);
    return W_EXITCODE(failure == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_RUNNABLE, 0);
}

static bool would_end_launcher(const struct child *child, int number)
{
    struct sigaction action;
    return number != SIGWINCH && number != SIGURG && !sigismember(&child->original_mask, number) &&
           sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN;
}

/* Whether one came for the program. The launcher's failed writes raise signals too. */
static bool await_signal(struct child *child, int64_t timeout_ns, siginfo_t *signal)
{
    struct timespec timeout = {timeout_ns / SECOND, timeout_ns % SECOND};
    int number = sigtimedwait(&child->held, signal, &timeout);
    if (number < 0 || number == SIGCHLD ||
        ((number == SIGPIPE || number == SIGXFSZ) && signal->si_pid == getpid()))
        return false;
    if (would_end_launcher(child, number))
        child->last_signal = number;
    return true;
}

void child_check_signals(struct child *child)
{
    await_signal(child, 0, &(siginfo_t){0});
}

bool child_wait(struct child *child, int64_t timeout_ns, int *wait_status)
{
    siginfo_t signal;
    bool has_come = await_signal(child, timeout_ns, &signal);
    bool has_ended = waitpid(child->pid, wait_status, WNOHANG) == child->pid;
    if (has_come && !has_ended)
        pass_on(child, &signal);
    return has_ended;
}

void child_note_status(struct launch_file *launch, int wait_status)
{
    launch->wait_status = wait_status;
}

void child_release(struct child *child)
{
    if (child->witness_socket >= 0)
        close(child->witness_socket);
    if (child->witness > 0)
        waitpid(child->witness, NULL, 0);
    while (sigtimedwait(&child->held, NULL, &NO_WAIT) > 0)
        ;
    /* A report that can't be written must not change the program's exit status. */
    sigset_t mask = child->original_mask;
    sigaddset(&mask, SIGPIPE);
    sigaddset(&mask, SIGXFSZ);
    sigprocmask(SIG_SETMASK, &mask, NULL);
}

int launch_end_like(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return WEXITSTATUS(wait_status);
    int number = WTERMSIG(wait_status);
    fflush(NULL);
    /* The program's core dump must not be replaced by this one's. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(number, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    return 128 + number;
}
