/* A host that never waits is ahead of its device by as much as the queue holds, which may be more
 * than a window. So a window's work was submitted before it, and its calls' work comes after it.
 * The device's times are kept, since they set the pace. The earlier calls move to the window's
 * start and take no time, and the later ones are left out. */
#include "base/clock.h"
#include "base/memory.h"
#include "load/recording/windows.h"

uint32_t *backlog_find_ops(const struct shared_windows *shared, const struct model *model)
{
    struct table last_ops = {0};
    for (uint32_t i = shared->first_op; i < model->ops.count; i++) {
        const struct op *op = &model->ops.items[i];
        if (!op_is_timed(op) || op->kind == OP_HOST_FUNCTION)
            continue;
        uint32_t *last = table_slot(&last_ops, queue_process(model, op->queue), op->correlation);
        if (*last == NONE || op->span.end > model->ops.items[*last].span.end)
            *last = i;
    }
    uint32_t *ops = indexes_create(model->calls.count - shared->first_call);
    for (uint32_t i = shared->first_call; i < model->calls.count; i++) {
        const struct call *call = &model->calls.items[i];
        ops[i - shared->first_call] =
            table_get(&last_ops, call_process(model, call), call->correlation);
    }
    table_free(&last_ops);
    return ops;
}

uint32_t backlog_window_of(const struct shared_windows *shared, const struct call *call)
{
    uint32_t low = 0;
    for (uint32_t high = shared->list.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (shared->list.items[middle].opened <= call->span.start)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? low - 1 : NONE;
}

/* One thread in one window. */
struct stretch {
    uint32_t window;
    uint32_t thread;
    int64_t from;     /* its first call whose work has not started by the window's start */
    int64_t until;    /* the first of its last calls, whose work all starts after the window */
    int64_t last_end; /* of the calls that stay */
};

struct stretches {
    ARRAY(struct stretch) list;
    struct table index;
};

static struct stretch *stretch_of(struct stretches *all, uint32_t window, uint32_t thread)
{
    uint32_t *slot = table_slot(&all->index, window, thread);
    if (*slot == NONE)
        *slot = ARRAY_PUSH(&all->list, (struct stretch){window, thread, INT64_MAX, INT64_MAX, 0});
    return &all->list.items[*slot];
}

/* A thread's calls are in order. Work that waits on another stream makes no host run ahead, so a
 * call with prompt work starts the search afresh. */
static void note_work(struct stretch *stretch, struct span window, struct span call,
                      struct span work)
{
    if (work.start < window.start)
        stretch->from = INT64_MAX;
    else if (work.start < window.end)
        stretch->from = time_min(stretch->from, call.start);
    if (work.start < window.end)
        stretch->until = INT64_MAX;
    else
        stretch->until = time_min(stretch->until, call.start);
}

static int compare_starts(const void *left, const void *right)
{
    const struct call *first = *(struct call *const *)left;
    const struct call *second = *(struct call *const *)right;
    return first->span.start != second->span.start ? COMPARE(first->span.start, second->span.start)
                                                   : COMPARE(first, second);
}

typedef ARRAY(struct call *) call_list;

/* A nanosecond apart, they keep their order across threads. */
static void move_to_starts(const struct shared_windows *shared, call_list *calls)
{
    ARRAY_SORT(calls, compare_starts);
    int64_t next = 0;
    ARRAY_EACH (entry, calls) {
        struct span *span = &(*entry)->span;
        next = time_max(next, shared->list.items[backlog_window_of(shared, *entry)].span.start);
        span->start = time_max(span->start, next);
        span->end = time_max(span->end, span->start);
        next = span->start + 1;
    }
}

void backlog_align(const struct shared_windows *shared, struct model *model, const uint32_t *ops)
{
    struct stretches all = {{0}, {0}};
    for (uint32_t i = shared->first_call; i < model->calls.count; i++) {
        const struct call *call = &model->calls.items[i];
        uint32_t window = backlog_window_of(shared, call);
        uint32_t op = ops[i - shared->first_call];
        if (window != NONE && op != NONE)
            note_work(stretch_of(&all, window, call->thread), shared->list.items[window].span,
                      call->span, model->ops.items[op].span);
    }
    call_list early = {0};
    uint32_t kept = shared->first_call;
    for (uint32_t i = shared->first_call; i < model->calls.count; i++) {
        struct call *call = &model->calls.items[kept++];
        *call = model->calls.items[i];
        uint32_t window = backlog_window_of(shared, call);
        if (window == NONE)
            continue;
        struct stretch *stretch = stretch_of(&all, window, call->thread);
        int64_t start = shared->list.items[window].span.start;
        if (call->span.start >= stretch->until) {
            kept--;
            continue;
        }
        stretch->last_end = time_max(stretch->last_end, time_max(call->span.end, start));
        if (stretch->from < start && call->span.start >= stretch->from)
            ARRAY_PUSH(&early, call);
    }
    model->calls.count = kept;
    model_whole_run(model)->has_backlog |= early.count > 0;
    move_to_starts(shared, &early);
    /* The time of the calls that were left out is not the program's own code. */
    ARRAY_EACH (stretch, &all.list) {
        struct span window = shared->list.items[stretch->window].span;
        struct span rest = {time_max(stretch->last_end, window.start), window.end};
        if (stretch->until < window.end && rest.start < rest.end)
            ARRAY_PUSH(&model->labels, (struct label){rest, stretch->thread, LABEL_TRACER});
    }
    ARRAY_FREE(&early);
    ARRAY_FREE(&all.list);
    table_free(&all.index);
}
