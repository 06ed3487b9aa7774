/* A run's standard streams: the same input for every run, and pipes that catch its output. Files
 * would not do, since `>/dev/stdout` empties one. */
#pragma once

#include <pthread.h>
#include <sys/types.h>

#include "base/error.h"
#include "trial/outcome.h"

/* A thread that reads one output. */
struct catcher {
    int pipe; /* -1 unless the thread has been started and not yet joined */
    int stop;
    pthread_t thread;
    _Atomic bool has_ended;
    struct outcome outcome;
};

struct streams {
    int of_run[3];
    int stop;    /* ends the threads */
    off_t start; /* of the input, if it can be read again; or -1 */
    /* Input from a pipe is stored as far as any run has read it, and a thread feeds it to each. */
    int store; /* or -1 */
    int feed;
    pthread_t feeder;
    bool has_feeder;
    bool is_broken; /* some of it could not be stored */
    struct catcher catchers[2];
};

bool streams_create(struct streams *streams, struct error *error);
void streams_destroy(struct streams *streams);

/* For each run: before the program starts, once it has, and at the end, even after a failure. */
bool streams_begin(struct streams *streams, struct error *error);
void streams_hand_over(struct streams *streams);
bool streams_end(struct streams *streams, struct error *error);

/* Whether every process has closed both outputs, and all that they wrote has been read. */
bool streams_have_ended(const struct streams *streams);

/* What the last run wrote to standard output or standard error. The caller frees its head. */
struct outcome streams_take_output(struct streams *streams, int stream);
