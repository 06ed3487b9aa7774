/* The cure reuses a buffer once every command from before its release is known to have ended, on
 * every queue. It knows that only from waits on the command's own queue. */
#include "remedies/kept_buffers.h"

#include <string.h>

#include "base/memory.h"
#include "fix/limits.h"
#include "remedies/proposal.h"

/* The calls whose commands may be unfinished. */
struct pending {
    uint32_t oldest; /* or NONE */
    uint32_t newest;
};

/* Calls in order, of which those before `first` are done with. */
struct line {
    index_list calls;
    uint32_t first;
};

/* One process's. */
struct pool {
    struct line commands; /* each was the oldest on its queue */
    struct line releases;
    const struct call *unmap; /* the latest, or NULL */
    uint32_t spare;
};

struct follower {
    const struct model *model;
    struct pending *queues;
    bool *kept;
};

static bool is_in_order(const struct model *model, uint32_t queue)
{
    return !(model->queues.items[queue].flags & QUEUE_OUT_OF_ORDER);
}

/* A blocking write may return before earlier commands have ended. */
static void follow_command(struct follower *follower, struct pool *pool, uint32_t id)
{
    const struct model *model = follower->model;
    const struct call *call = &model->calls.items[id];
    struct pending *queue = &follower->queues[call->queue];
    queue->newest = id;
    if (call_kind(model, call) == API_UNMAP)
        pool->unmap = call;
    if (call_blocks(model, call) && is_in_order(model, call->queue) &&
        !strstr(call_name(model, id), "Write")) {
        queue->oldest = NONE;
    } else if (queue->oldest == NONE) {
        queue->oldest = id;
        ARRAY_PUSH(&pool->commands.calls, id);
    }
}

/* The cure knows only a queue's latest event. A recording does not say which commands gave the
 * program one, so only the newest command is sure to count. */
static void follow_event_wait(struct follower *follower, uint32_t id)
{
    const struct model *model = follower->model;
    const struct links *links = model->links;
    uint32_t marker = links->first_op[id];
    if (marker == NONE)
        return;
    for (uint32_t i = links->first_dependency[marker]; i < links->first_dependency[marker + 1];
         i++) {
        const struct op *op = &model->ops.items[links->dependencies.items[i].op];
        if (op->queue != NONE && is_in_order(model, op->queue) &&
            follower->queues[op->queue].newest == op->call)
            follower->queues[op->queue].oldest = NONE;
    }
}

static uint32_t oldest_pending(const struct follower *follower, struct line *commands)
{
    for (; commands->first < commands->calls.count; commands->first++) {
        uint32_t id = commands->calls.items[commands->first];
        if (follower->queues[follower->model->calls.items[id].queue].oldest == id)
            return id;
    }
    return NONE;
}

static bool take(const struct follower *follower, struct pool *pool)
{
    uint32_t pending = oldest_pending(follower, &pool->commands);
    struct line *releases = &pool->releases;
    while (releases->first < releases->calls.count &&
           releases->calls.items[releases->first] < pending) {
        follower->kept[releases->calls.items[releases->first++]] = true;
        pool->spare += pool->spare < MOST_KEPT_BUFFERS;
    }
    bool has_one = pool->spare;
    pool->spare -= has_one;
    return has_one;
}

/* A buffer still counts as mapped until its unmapping has run. */
static bool is_unmapping(const struct follower *follower, const struct pool *pool)
{
    return pool->unmap && follower->queues[pool->unmap->queue].oldest <=
                              (uint32_t)(pool->unmap - follower->model->calls.items);
}

/* A recording does not say which context a buffer is in, so it is taken to be the newest. */
static void start_afresh(struct pool *pool)
{
    pool->commands.first = pool->commands.calls.count;
    pool->releases.first = pool->releases.calls.count;
    pool->unmap = NULL;
    pool->spare = 0;
}

static void follow(struct follower *follower, struct pool *pool, uint32_t id)
{
    const struct call *call = &follower->model->calls.items[id];
    enum api_kind kind = call_kind(follower->model, call);
    if (kind == API_CONTEXT_CREATE)
        start_afresh(pool);
    else if (kind == API_FREE && !is_unmapping(follower, pool))
        ARRAY_PUSH(&pool->releases.calls, id);
    else if (kind == API_ALLOCATE)
        follower->kept[id] = take(follower, pool);
    else if (kind == API_WAIT_EVENT)
        follow_event_wait(follower, id);
    else if (call->queue != NONE && kind == API_WAIT_QUEUE)
        follower->queues[call->queue].oldest = NONE;
    else if (call->queue != NONE && call_submits(follower->model, call))
        follow_command(follower, pool, id);
}

bool *kept_buffers_find(const struct model *model)
{
    struct follower follower = {model, memory_zeroed(model->queues.count, sizeof(struct pending)),
                                memory_zeroed(model->calls.count, sizeof(bool))};
    struct pool *pools = memory_zeroed(model->processes.count, sizeof *pools);
    for (uint32_t queue = 0; queue < model->queues.count; queue++)
        follower.queues[queue] = (struct pending){NONE, NONE};
    for (uint32_t id = 0; id < model->calls.count; id++) {
        const struct call *call = &model->calls.items[id];
        if (call_api(model, call)->traits & API_OPENCL && !(call->flags & CALL_FAILED))
            follow(&follower, &pools[call_process(model, call)], id);
    }
    for (uint32_t process = 0; process < model->processes.count; process++) {
        ARRAY_FREE(&pools[process].commands.calls);
        ARRAY_FREE(&pools[process].releases.calls);
    }
    free(pools);
    free(follower.queues);
    return follower.kept;
}
