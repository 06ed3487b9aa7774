/* The cases of flush, and of its thread. */
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "cases.h"

/* The argument is how many milliseconds the host may stay away. */
void goes_away(void)
{
    cl_mem buffer = make(KIB);
    cl_event event;
    fill(queue, buffer, &event);
    for (long ms = strtol(argument, NULL, 10); ms > 0 && !has_ended(event); ms--)
        sleep_a_millisecond();
    SHOW(has_ended(event));
    clFinish(queue);
}

void goes_away_often(void)
{
    cl_mem buffer = make(KIB);
    for (int round = 0; round < 40; round++) {
        fill(queue, buffer, NULL);
        nanosleep(&(struct timespec){0, 20000000}, NULL);
        clFinish(queue);
    }
}

/* After a quiet spell, it stays away for less than the time between two of the cure's looks. */
void goes_away_briefly(void)
{
    cl_mem buffer = make(KIB);
    fill(queue, buffer, NULL);
    clFinish(queue);
    nanosleep(&(struct timespec){0, 400000000}, NULL);
    bool has_run = false;
    for (int round = 0; round < 1000 && !has_run; round++) {
        cl_event event;
        fill(queue, buffer, &event);
        nanosleep(&(struct timespec){0, 3000000}, NULL);
        has_run = has_ended(event);
        clFinish(queue);
        clReleaseEvent(event);
    }
    SHOW(has_run);
}

/* The cures' thread is running as the program forks, and as both exit. */
void forks(void)
{
    clReleaseMemObject(make(KIB));
    pid_t child = fork();
    if (child == 0)
        exit(7);
    int status;
    waitpid(child, &status, 0);
    SHOW(WEXITSTATUS(status));
    make(KIB);
}
