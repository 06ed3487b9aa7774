/* Each run's steps are found by themselves. Where some work comes only now and then, one run's step
 * may be that whole period, and the other's one turn of the loop. The kernels in them show that. */
#include <string.h>

#include "report/diff.h"

static const double LEAST_RATIO = 0.8;

/* How often a kernel runs in the steps. */
struct kernel_count {
    const char *name;
    uint32_t count;
};

typedef ARRAY(struct kernel_count) kernel_counts;

static kernel_counts count_kernels(const struct analysis *analysis)
{
    const struct steady *steady = &analysis->course->steady;
    kernel_counts kernels = {0};
    struct table by_name = {0};
    ARRAY_EACH (op, &analysis->model->ops) {
        if (op->kind != OP_KERNEL)
            continue;
        uint32_t *slot = table_slot(&by_name, 0, op->name);
        if (*slot >= kernels.count)
            *slot = ARRAY_PUSH(&kernels, (struct kernel_count){op_name(analysis->model, op), 0});
        kernels.items[*slot].count +=
            op->call >= steady->first_call && op->call < steady->steps_end_call;
    }
    table_free(&by_name);
    return kernels;
}

struct unlike_steps diff_find_unlike_steps(const struct analysis *before,
                                           const struct analysis *after)
{
    kernel_counts earlier = count_kernels(before);
    kernel_counts later = count_kernels(after);
    /* The two models number their names apart. */
    struct table later_counts = {0};
    ARRAY_EACH (kernel, &later)
        *table_slot(&later_counts, 0, strings_hash(kernel->name, strlen(kernel->name))) =
            kernel->count;
    struct unlike_steps commonest = {NULL, 0, 0};
    ARRAY_EACH (kernel, &earlier) {
        uint32_t count =
            table_get(&later_counts, 0, strings_hash(kernel->name, strlen(kernel->name)));
        if (count == NONE)
            continue;
        struct unlike_steps both = {kernel->name,
                                    (double)kernel->count / before->course->steady.steps.count,
                                    (double)count / after->course->steady.steps.count};
        if (both.before * both.after > commonest.before * commonest.after)
            commonest = both;
    }
    table_free(&later_counts);
    ARRAY_FREE(&earlier);
    ARRAY_FREE(&later);
    if (commonest.before >= commonest.after * LEAST_RATIO &&
        commonest.after >= commonest.before * LEAST_RATIO)
        commonest.kernel = NULL;
    return commonest;
}
