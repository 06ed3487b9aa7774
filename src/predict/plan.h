/* What a replay needs beyond the model. Most calls and operations are ordinary and have no entry
 * in these lists, each of which is sorted by its call or operation. Private to src/predict. */
#pragma once

#include "base/clock.h"
#include "explain/findings.h"
#include "predict/recall.h"

/* A call that waits, or that holds time which the replay works out anew. */
struct step {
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

/* Host time before a call that is not the thread's own work. */
struct pause {
    uint32_t call;
    uint32_t anchor; /* a call on another thread that this one follows, or NONE */
    uint32_t op;     /* or an operation that it follows, through the graphics API; or NONE */
    bool guessed;    /* the threads may just as well be independent */
    int64_t tracer_ns;
};

enum edit_kind {
    EDIT_CUT_CALL,
    EDIT_DROP_CALL,
    EDIT_NO_WAIT,
    EDIT_PINNED_ASYNC,
    EDIT_PINNED_BLOCKING,
    EDIT_CUT_OP,
    EDIT_SET_OP, /* wins over cuts */
    EDIT_CUT_DELAY,
    EDIT_END_SOONER,
    EDIT_NO_CONTENDER,
    EDIT_EARLIER_EVENT, /* `ns` is an index into the analysis's late waits */
};

/* One change that a finding's fix makes, to one call or operation. */
struct edit {
    uint32_t target;
    uint32_t finding;
    enum edit_kind kind;
    int64_t ns;
};

/* How a finding's fix is modelled. */
struct fix {
    const char *assumption;
    enum saving_kind kind;
    bool cuts_shares;  /* takes each of its shares out of its call, with no edit for each */
    int64_t potential; /* it can't save more than this */
};

/* The mean of the ordinary delays on one device. */
struct latency {
    int64_t after_device;
    int64_t after_host;
};

struct plan {
    struct analysis *analysis;
    const struct model *model;
    ARRAY(struct step) steps;
    ARRAY(struct delay) delays;
    ARRAY(struct pause) pauses;
    ARRAY(struct edit) call_edits;
    ARRAY(struct edit) op_edits;
    struct fix *fixes;         /* for each finding */
    struct latency *latencies; /* for each device */
    uint32_t *depths;          /* for each queue: how many entries it takes; 0 for no limit */
    struct recall recall;
    int64_t *process_starts;
    int64_t tail_ns; /* from the last call or operation to the run's end */
    int64_t tail_tracer_ns;
    bool has_guesses;
};

struct plan *plan_create(struct analysis *analysis);
void plan_free(struct plan *plan);

void plan_threads(struct plan *plan);
void plan_fixes(struct plan *plan);
void plan_reuse(struct plan *plan);
void plan_start_up(struct plan *plan);
void plan_copies(struct plan *plan);

/* `potential` is the most that the edit can save. */
void plan_edit(struct plan *plan, struct edit edit, int64_t potential);

struct scenario {
    const bool *fixed; /* for each finding; NULL for none */
    bool untraced;
    bool follow_guesses;
};

/* Room for a replay's own times, which the next replay can reuse. Zero is empty. */
struct timetable {
    int64_t *call_ends; /* of the recalled calls */
    int64_t *op_ends;
};

void timetable_free(struct timetable *timetable);

/* The run's length. Replays with timetables of their own may run at the same time. */
int64_t replay(const struct plan *plan, struct scenario scenario, struct timetable *timetable);

/* Threads may or may not wait for each other where it looks as if they do, so a set of fixes is
 * replayed both ways. */
struct trial {
    bool *fixed;        /* for each finding; NULL for none */
    bool traced;        /* keep the recording's overhead, and follow no guess */
    int64_t lengths[2]; /* by whether the guessed links between threads are followed */
};

enum {
    TRIAL_THREADS = 2
};

/* Fills in each trial's lengths. */
void run_trials(const struct plan *plan, struct trial *trials, uint32_t count,
                struct timetable timetables[TRIAL_THREADS]);

/* Whether the call handed its operation over before it returned. */
static inline bool starts_inside_call(const struct model *model, const struct op *op)
{
    return op->call != NONE && op->span.start < model->calls.items[op->call].span.end;
}
