/* Runs the program again on paper. Private to src/savings. */
#pragma once

#include "savings/plan.h"

enum {
    REPLAY_THREADS = 2
};

struct scenario {
    const struct remedy *const *remedies; /* the changes that are made */
    uint32_t remedy_count;
    enum outlook outlook;
    bool traced;         /* keep the recording's overhead */
    bool follow_guesses; /* lanes wait for each other wherever it looks as if they do */
    int64_t *step_ends;  /* room for when each step ends; or NULL */
    /* The same with no change, already replayed; or NULL. It lets an excerpt stand for the run. */
    const struct scenario *baseline;

    /* The results. */
    int64_t run_ns;
    int64_t steady_start;
    int64_t steady_ns;
    int64_t excerpt_ns;
};

static inline int64_t scenario_steady_end(const struct scenario *scenario)
{
    return scenario->steady_start + scenario->steady_ns;
}

/* Room for a replay's own times, which the next replay can reuse. Zero is empty. */
struct timetable {
    int64_t *call_ends; /* of the recalled calls */
    ARRAY(int64_t) op_ends;
};

void timetable_free(struct timetable *timetable);

/* Fills in each scenario's results, on two threads that take turns. */
void replay_all(const struct plan *plan, struct scenario *scenarios, uint32_t count,
                struct timetable timetables[REPLAY_THREADS]);
