/* Input is never read far ahead of the program, since a pipe may have no end. */
#include "trial/streams.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "launch/environment.h"
#include "trial/await.h"

/* With this much room, a program seldom waits for its reader. */
static const int PIPE_ROOM = 1 << 20;

static void close_if_open(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

static bool open_scratch(int *descriptor, struct error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/unstall-trial-XXXXXX", environment_scratch_folder());
    *descriptor = mkostemp(path, O_CLOEXEC | O_APPEND);
    if (*descriptor < 0)
        return error_set(error, "can't write in %s: %s. Set TMPDIR.", environment_scratch_folder(),
                         strerror(errno));
    unlink(path);
    return true;
}

bool streams_create(struct streams *streams, struct error *error)
{
    /* No file of the trial's may take the number of a stream that is closed. */
    int descriptor;
    while ((descriptor = open("/dev/null", O_RDWR)) >= 0 && descriptor <= STDERR_FILENO)
        ;
    close_if_open(&descriptor);
    *streams = (struct streams){.of_run = {-1, -1, -1},
                                .store = -1,
                                .feed = -1,
                                .stop = -1,
                                .catchers = {{.pipe = -1}, {.pipe = -1}}};
    streams->start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    return streams->start >= 0 || isatty(STDIN_FILENO) || open_scratch(&streams->store, error);
}

void streams_destroy(struct streams *streams)
{
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
        free(streams_take_output(streams, stream).head);
    close_if_open(&streams->store);
}

static void *feed(void *argument)
{
    struct streams *streams = argument;
    char block[PIPE_BUF]; /* a pipe with any room takes this much at once */
    for (off_t offset = 0; await_unless_stopped(streams->feed, POLLOUT, streams->stop);) {
        ssize_t size = pread(streams->store, block, sizeof block, offset);
        if (size == 0 && await_unless_stopped(STDIN_FILENO, POLLIN, streams->stop)) {
            size = read(STDIN_FILENO, block, sizeof block);
            if (size > 0 && write(streams->store, block, (size_t)size) != size)
                streams->is_broken = true;
        }
        if (size <= 0 || write(streams->feed, block, (size_t)size) != size)
            break;
        offset += size;
    }
    close_if_open(&streams->feed);
    return NULL;
}

static int open_input(struct streams *streams)
{
    if (streams->start >= 0)
        return lseek(STDIN_FILENO, streams->start, SEEK_SET) < 0
                   ? -1
                   : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    if (streams->store < 0)
        return open("/dev/null", O_RDONLY | O_CLOEXEC);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    streams->feed = ends[1];
    errno = pthread_create(&streams->feeder, NULL, feed, streams);
    streams->has_feeder = !errno;
    return errno ? -1 : ends[0];
}

static void *catch_output(void *argument)
{
    struct catcher *catcher = argument;
    catcher->has_ended = outcome_of_descriptor(catcher->pipe, catcher->stop, &catcher->outcome);
    return NULL;
}

static int open_output(struct catcher *catcher, int stop)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    fcntl(ends[0], F_SETPIPE_SZ, PIPE_ROOM);
    *catcher = (struct catcher){.pipe = ends[0], .stop = stop};
    errno = pthread_create(&catcher->thread, NULL, catch_output, catcher);
    if (errno)
        catcher->pipe = -1;
    return errno ? -1 : ends[1];
}

bool streams_begin(struct streams *streams, struct error *error)
{
    streams->stop = eventfd(0, EFD_CLOEXEC);
    bool is_open = streams->stop >= 0 && (streams->of_run[STDIN_FILENO] = open_input(streams)) >= 0;
    for (int i = 0; is_open && i < 2; i++) {
        streams->of_run[STDOUT_FILENO + i] = open_output(&streams->catchers[i], streams->stop);
        is_open = streams->of_run[STDOUT_FILENO + i] >= 0;
    }
    return is_open || error_set(error, "can't open the program's streams: %s", strerror(errno));
}

void streams_hand_over(struct streams *streams)
{
    for (int stream = 0; stream <= STDERR_FILENO; stream++)
        close_if_open(&streams->of_run[stream]);
}

bool streams_have_ended(const struct streams *streams)
{
    return streams->catchers[0].has_ended && streams->catchers[1].has_ended;
}

bool streams_end(struct streams *streams, struct error *error)
{
    streams_hand_over(streams);
    eventfd_write(streams->stop, 1);
    if (streams->has_feeder)
        pthread_join(streams->feeder, NULL);
    streams->has_feeder = false;
    for (int i = 0; i < 2; i++) {
        if (streams->catchers[i].pipe >= 0)
            pthread_join(streams->catchers[i].thread, NULL);
        close_if_open(&streams->catchers[i].pipe);
    }
    close_if_open(&streams->stop);
    return !streams->is_broken ||
           error_set(error, "%s has no room for the program's input. Set TMPDIR.",
                     environment_scratch_folder());
}

struct outcome streams_take_output(struct streams *streams, int stream)
{
    struct catcher *catcher = &streams->catchers[stream - STDOUT_FILENO];
    struct outcome outcome = catcher->outcome;
    catcher->outcome = (struct outcome){0};
    return outcome;
}
