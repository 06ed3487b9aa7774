/* What a replay needs beyond the model. Most calls and operations are ordinary and have no entry
 * in these lists, each of which is sorted by its call or operation. Private to src/savings. */
#pragma once

#include "model/reference.h"
#include "remedies/remedies.h"
#include "savings/excerpt.h"
#include "savings/recall.h"

/* A call that waits, or that holds time which the replay works out anew. */
struct stop {
    uint32_t call;
    uint32_t awaited; /* the operation that it returns after, or NONE */
    uint32_t holder;  /* the call that holds its lock, or NONE */
    int64_t own_ns;   /* after the wait, without the time on the lock or on a full queue */
    int64_t tracer_ns;
};

/* An operation that started later than is usual. */
struct delay {
    uint32_t op;
    uint32_t contender; /* the operation that it took the engine from, or NONE */
    int64_t ns;
};

/* Host time before a call that is not the lane's own work. */
struct pause {
    uint32_t call;
    uint32_t anchor; /* a call on another lane that this one follows, or NONE */
    uint32_t op;     /* or an operation that it follows, outside the API; or NONE */
    bool guessed;    /* the lanes may just as well be independent */
    int64_t tracer_ns;
};

/* The means of the ordinary delays on one device. A kernel follows a kernel on its queue sooner
 * than work passes from one engine to another. */
struct latencies {
    int64_t between_kernels;
    int64_t after_device;
    int64_t after_host;
    bool back_to_back; /* whether kernels were seen to start straight after another */
    int64_t tracer_gap;
};

struct plan {
    const struct findings *findings;
    const struct course *course;
    const struct model *model;
    ARRAY(struct stop) stops;
    ARRAY(struct delay) delays;
    ARRAY(struct pause) pauses;
    struct latencies *latencies; /* for each device */
    uint32_t *depths;            /* for each queue: how many entries it takes; 0 for no limit */
    struct recall recall;
    struct excerpt excerpt; /* none, unless the plan's user sets one */
    int64_t tail_ns;        /* from the last call or operation to the run's end */
    int64_t tail_tracer_ns;
    bool has_guesses;
    bool fills_queue;  /* some call waited for room in one */
    bool may_overlap;  /* several queues or lanes feed a device */
    bool lacks_shapes; /* of some kernel */
};

struct plan *plan_create(const struct findings *findings);
void plan_free(struct plan *plan);
void plan_threads(struct plan *plan);

/* Whether the call handed its operation over before it returned. */
static inline bool starts_inside_call(const struct model *model, const struct op *op)
{
    return op->call != NONE && op->span.start < model->calls.items[op->call].span.end;
}
