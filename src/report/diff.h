/* What changed between two runs, finding by finding. */
#pragma once

#include "report/report.h"

/* One finding in both runs. A side that lacks it is NULL. */
struct change {
    const struct finding *before;
    const struct finding *after;
    int64_t before_ns;
    int64_t after_ns;
};

enum change_status {
    CHANGE_GONE,
    CHANGE_BETTER,
    CHANGE_SAME,
    CHANGE_WORSE,
    CHANGE_NEW,
};

struct diff {
    struct analysis *before;
    struct analysis *after;
    ARRAY(struct change) changes; /* largest change first */
    struct saving predicted;      /* for the findings that went, or shrank by half */
    bool predicted_is_bound;
    bool any_fixed; /* whether there are any such */
    int64_t real_ns;
    bool per_step; /* every time is that of one step, and only the steady part's findings count */
};

/* Windows are as long as the recorder chose, so only their steps can be compared. */
static inline bool diff_needs_steps(const struct analysis *before, const struct analysis *after)
{
    return before->model->whole_run || after->model->whole_run;
}

static inline bool both_have_steps(const struct analysis *before, const struct analysis *after)
{
    return before->course->steady.steps.count && after->course->steady.steps.count;
}

/* The commonest kernel of both runs, and how often it runs in a step of each. */
struct unlike_steps {
    const char *kernel; /* NULL if that is about as often, or if they share none */
    double before;
    double after;
};

/* Both must have steps. */
struct unlike_steps diff_find_unlike_steps(const struct analysis *before,
                                           const struct analysis *after);

struct diff diff_create(struct analysis *before, struct analysis *after);
void diff_free(struct diff *diff);

/* The length that a diff compares: a step's, the run's, or with a filter, its steady part's. */
static inline int64_t compared_ns(const struct diff *diff, const struct analysis *analysis)
{
    if (diff->per_step)
        return analysis->savings.pace.step_ns;
    return analysis->course->counted ? analysis->savings.pace.steady_ns
                                     : analysis->savings.untraced_ns;
}

enum change_status change_status(const struct change *change);

/* How much more time the finding takes afterwards. */
int64_t change_ns(const struct change *change);

void report_diff(struct terminal *terminal, const struct diff *diff, bool all);
void report_diff_json(FILE *file, const struct diff *diff);
