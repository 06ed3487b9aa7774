/* A wait that another thread can end. */
#pragma once

#include <errno.h>
#include <poll.h>
#include <stdbool.h>

/* False once `stop` is readable. */
static inline bool await_unless_stopped(int descriptor, short events, int stop)
{
    struct pollfd watched[] = {{stop, POLLIN, 0}, {descriptor, events, 0}};
    while (poll(watched, 2, -1) < 0 && errno == EINTR)
        ;
    return !watched[0].revents;
}
