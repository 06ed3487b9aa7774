/* Explains the worst stalls of an always-on run. */
#pragma once

#include "attribution/explain.h"

struct explained_stall {
    const struct worst_call *worst;
    const struct model *model; /* that of the windows if they hold it, or else that of the stalls */
    uint32_t call;             /* in that model */
    struct span span;   /* in the whole run, with the driver calls that were folded into it */
    int64_t outside_ns; /* how much of that the windows lack */
    struct explanation explanation;
    const struct usage *usage; /* or NULL */
};

typedef ARRAY(struct explained_stall) stall_list;

/* Longest first. Empty without --always-on. `explainer` is the model's. */
stall_list stalls_explain(const struct model *model, struct explainer *explainer);
void stalls_free(stall_list *stalls);

/* The part that took most of its time. */
const struct part *stall_main_part(const struct explained_stall *stall);

/* Its time with this cause that no finding holds, since it lay outside the windows. */
int64_t stall_ns_outside(const struct explained_stall *stall, enum cause cause);

static inline const struct call *stall_call(const struct explained_stall *stall)
{
    return &stall->model->calls.items[stall->call];
}
