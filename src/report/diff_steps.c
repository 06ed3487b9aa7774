/* Each run's steps are found by themselves. Where some work comes only now and then, one run's step
 * may be that whole period, and the other's one turn of the loop. The kernels in them show that. */
#include <string.h>

#include "report/diff.h"

static const double LEAST_RATIO = 0.8;

/* By a kernel's name: how often it runs in the steps. */
static struct table count_kernels(const struct analysis *analysis)
{
    const struct steady *steady = &analysis->course->steady;
    struct table counts = {0};
    ARRAY_EACH (op, &analysis->model->ops) {
        if (op->kind != OP_KERNEL || op->call < steady->first_call ||
            op->call >= steady->steps_end_call)
            continue;
        const char *name = op_name(analysis->model, op);
        uint32_t *count = table_slot(&counts, 0, strings_hash(name, strlen(name)));
        *count = *count == NONE ? 1 : *count + 1;
    }
    return counts;
}

static double in_a_step(const struct analysis *analysis, const struct table *counts,
                        const char *name)
{
    uint32_t count = table_get(counts, 0, strings_hash(name, strlen(name)));
    return count == NONE ? 0 : (double)count / analysis->course->steady.steps.count;
}

struct unlike_steps diff_find_unlike_steps(const struct analysis *before,
                                           const struct analysis *after)
{
    struct table earlier = count_kernels(before);
    struct table later = count_kernels(after);
    struct unlike_steps commonest = {NULL, 0, 0};
    ARRAY_EACH (op, &before->model->ops) {
        if (op->kind != OP_KERNEL)
            continue;
        const char *name = op_name(before->model, op);
        struct unlike_steps kernel = {name, in_a_step(before, &earlier, name),
                                      in_a_step(after, &later, name)};
        if (kernel.before * kernel.after > commonest.before * commonest.after)
            commonest = kernel;
    }
    table_free(&earlier);
    table_free(&later);
    if (commonest.before >= commonest.after * LEAST_RATIO &&
        commonest.after >= commonest.before * LEAST_RATIO)
        commonest.kernel = NULL;
    return commonest;
}
