/* A cure answers a call more cheaply, but the call stays, and so does any wait in it. So of each
 * call that a remedy edits, only the time that a cure takes out of it goes. */
#include "remedies/automatic.h"

#include <string.h>

#include "fix/limits.h"
#include "remedies/first_use.h"
#include "remedies/kept_buffers.h"
#include "remedies/proposal.h"

#define GETTING_MEMORY (CAUSE_BIT(CAUSE_ALLOCATION) | CAUSE_BIT(CAUSE_PINNING))

#define SEVERAL (NONE - 1)

static const int64_t FLUSH_LAG = INT64_C(2) * FLUSH_TICK_NS;

/* The CUDA calls that keep-memory, keep-pinned, keep-pool and reuse-streams answer. */
static const char *const KEPT_BY_CUDA[] = {
    "cudaMalloc",
    "cuMemAlloc",
    "cudaMallocPitch",
    "cuMemAllocPitch",
    "cudaFree",
    "cuMemFree",
    "cudaMallocHost",
    "cudaHostAlloc",
    "cuMemAllocHost",
    "cuMemHostAlloc",
    "cudaFreeHost",
    "cuMemFreeHost",
    "cudaMallocAsync",
    "cuMemAllocAsync",
    "cudaStreamCreate",
    "cudaStreamCreateWithFlags",
    "cudaStreamCreateWithPriority",
    "cuStreamCreate",
    "cuStreamCreateWithPriority",
    "cudaStreamDestroy",
    "cuStreamDestroy",
};

struct curer {
    const struct findings *findings;
    const struct model *model;
    struct remedy cured;
    struct table builds;     /* (process, hash): how many the remedy has removed so far, less 1 */
    struct table left_alone; /* (process, handle or address): memory that no cure keeps */
    struct table sizes;      /* (process, bytes): how many allocations have that size, less 1 */
    struct table gpus;       /* (process, 0): its one CUDA device, or SEVERAL */
    bool *hands_on;          /* for each call: see kept_buffers_find() */
    index_list kept_buffers; /* the calls that made them */
    uint32_t followed;       /* the first call that `left_alone` does not cover yet */
    uint64_t large_copy_bytes;
};

static bool is(const struct remedy *remedy, const char *id)
{
    return strcmp(remedy->form->id, id) == 0;
}

static void add(struct curer *curer, struct edit edit)
{
    edit_list *edits = edit.kind >= EDIT_CUT_OP ? &curer->cured.op_edits : &curer->cured.call_edits;
    ARRAY_PUSH(edits, edit);
    curer->cured.has_outlooks |= edit.outlooks != SURELY;
}

static void cut(struct curer *curer, uint32_t id, uint32_t causes, enum outlooks outlooks)
{
    int64_t ns = 0;
    FINDINGS_EACH_SHARE (share, curer->findings, id)
        ns += causes & CAUSE_BIT(share_finding(curer->findings, share)->cause) ? share->ns : 0;
    if (ns)
        add(curer, (struct edit){id, EDIT_CUT_CALL, (uint8_t)outlooks, ns});
}

static bool is_kept_by_cuda(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(KEPT_BY_CUDA); i++) {
        if (strcmp(name, KEPT_BY_CUDA[i]) == 0)
            return true;
    }
    return false;
}

/* The CUDA cures stop in a process that uses several devices. */
static bool is_out_of_reach(const struct curer *curer, const struct call *call)
{
    unsigned traits = call_api(curer->model, call)->traits;
    return traits & API_HIP ||
           (!(traits & API_OPENCL) &&
            table_get(&curer->gpus, call_process(curer->model, call), 0) == SEVERAL);
}

static void note_gpus(struct curer *curer)
{
    ARRAY_EACH (queue, &curer->model->queues) {
        if (queue->device == NONE || curer->model->devices.items[queue->device].opencl)
            continue;
        uint32_t process = curer->model->devices.items[queue->device].process;
        uint32_t *gpu = table_slot(&curer->gpus, process, 0);
        *gpu = *gpu == NONE || *gpu == queue->device ? queue->device : SEVERAL;
    }
}

static bool is_cuda_allocation(const struct model *model, const struct call *call)
{
    return call_kind(model, call) == API_ALLOCATE && !(call_api(model, call)->traits & API_OPENCL);
}

/* Only a request for the very same size gets kept memory. */
static bool size_recurs(const struct curer *curer, uint32_t process, uint64_t bytes)
{
    return table_get(&curer->sizes, process, bytes) != 0;
}

static void note_memory(struct curer *curer)
{
    const struct model *model = curer->model;
    curer->hands_on = kept_buffers_find(model);
    ARRAY_EACH (call, &model->calls) {
        if (is_cuda_allocation(model, call))
            ++*table_slot(&curer->sizes, call_process(model, call), call->bytes);
    }
    ARRAY_EACH (memory, &model->memories)
        ++*table_slot(&curer->sizes, memory->process, memory->bytes);
    ARRAY_EACH (memory, &model->memories) {
        if (memory->bytes > MOST_KEPT_BUFFER_BYTES ||
            !size_recurs(curer, memory->process, memory->bytes) ||
            memory->flags &
                (MEMORY_IMAGE | MEMORY_HOST_POINTER | MEMORY_COPIED_FROM_HOST | MEMORY_NEVER_KEPT))
            *table_slot(&curer->left_alone, memory->process, memory->handle) = 0;
    }
}

/* cudaFree also frees memory that no cure keeps, whose address a later block may get. So all
 * allocations up to a call are followed, those that the remedy leaves too. */
static void follow_allocations(struct curer *curer, uint32_t last)
{
    const struct model *model = curer->model;
    for (; curer->followed <= last; curer->followed++) {
        const struct call *call = &model->calls.items[curer->followed];
        if (!call->object || !is_cuda_allocation(model, call))
            continue;
        uint32_t process = call_process(model, call);
        bool is_kept = is_kept_by_cuda(call_name(model, curer->followed)) &&
                       size_recurs(curer, process, call->bytes);
        *table_slot(&curer->left_alone, process, call->object) = is_kept ? NONE : 0;
    }
}

static void cure_reuse(struct curer *curer, uint32_t id)
{
    const struct model *model = curer->model;
    const struct call *call = &model->calls.items[id];
    const char *name = call_name(model, id);
    if (is_out_of_reach(curer, call))
        return;
    follow_allocations(curer, id);
    bool is_buffer = strcmp(name, "clCreateBuffer") == 0 || strcmp(name, "clReleaseMemObject") == 0;
    bool is_kept = is_kept_by_cuda(name) || (is_buffer && curer->hands_on[id]);
    is_kept &= table_get(&curer->left_alone, call_process(model, call), call->object) == NONE;
    if (is_kept && is_buffer && call_kind(model, call) == API_ALLOCATE)
        ARRAY_PUSH(&curer->kept_buffers, id);
    if (is_kept)
        cut(curer, id, GETTING_MEMORY | CAUSE_BIT(CAUSE_CALL_COST), SURELY);
    else if (!(call_api(model, call)->traits & API_OPENCL) && call_is_wait(model, call))
        cut(curer, id, GETTING_MEMORY, SURELY); /* a pool no longer shrinks in it */
}

/* The remedy has left out the first build of each source. */
static void cure_build(struct curer *curer, uint32_t id)
{
    const struct call *call = &curer->model->calls.items[id];
    if (!call->object || call->flags & (CALL_ALWAYS_BUILT | CALL_FAILED) ||
        strcmp(call_name(curer->model, id), "clBuildProgram") != 0)
        return;
    uint32_t *count = table_slot(&curer->builds, call_process(curer->model, call), call->object);
    uint32_t earlier = ++*count + 1;
    if (earlier >= FEWEST_BUILDS_BEFORE_KEEPING)
        cut(curer, id, CAUSE_BIT(CAUSE_COMPILE),
            earlier >= MOST_BUILDS_BEFORE_KEEPING ? SURELY : LIKELY);
}

/* The gain depends on the host's cores, so at worst there is none. */
static void cure_copy(struct curer *curer, const struct edit *pinned)
{
    const struct op *op = &curer->model->ops.items[pinned->target];
    const struct call *call = &curer->model->calls.items[op->call];
    const char *name = call_name(curer->model, op->call);
    if (pinned->kind != EDIT_SET_OP || op->bytes < SURELY_STAGED_COPY ||
        is_out_of_reach(curer, call) || strstr(name, "2D") || strstr(name, "3D") ||
        (curer->large_copy_bytes += op->bytes) <= BYTES_BEFORE_STAGING)
        return;
    int64_t ns = time_max(pinned->value, (int64_t)((double)span_ns(op->span) / STAGING_SPEED_UP));
    add(curer, (struct edit){op->call, EDIT_PINNED_BLOCKING, LIKELY, 0});
    add(curer, (struct edit){pinned->target, EDIT_SET_OP, LIKELY, ns});
}

/* The cure acts only once the host has left the queue alone for a while. */
static void cure_flush(struct curer *curer, const struct edit *released)
{
    const struct model *model = curer->model;
    const struct op *held = &model->ops.items[released->target];
    int64_t ready = held->span.start - released->value;
    int64_t flushed = model->calls.items[held->call].span.end + FLUSH_LAG;
    for (const struct op *op = held + 1; op < model->ops.items + model->ops.count; op++) {
        if (op->call == NONE)
            continue;
        struct span queued = model->calls.items[op->call].span;
        if (flushed >= held->span.start || queued.start > flushed)
            break;
        if (op->queue == held->queue)
            flushed = queued.end + FLUSH_LAG;
    }
    if (flushed < held->span.start)
        add(curer,
            (struct edit){released->target, EDIT_SET_DELAY, SURELY, time_max(0, flushed - ready)});
}

static int compare_targets(const void *left, const void *right)
{
    return COMPARE(((const struct edit *)left)->target, ((const struct edit *)right)->target);
}

struct remedy remedy_as_cured(const struct findings *findings, const struct remedy *remedy)
{
    const struct model *model = findings->model;
    struct curer curer = {findings, model,
                          .cured = {.form = remedy->form, .steady = remedy->steady}};
    ARRAY_EACH (process, &model->processes) {
        if (process->flags & PROCESS_ON_WINDOWS)
            return curer.cured;
    }
    bool reuses = is(remedy, "reuse-memory") || is(remedy, "reuse-object");
    bool builds = is(remedy, "compile-once");
    note_gpus(&curer);
    if (reuses)
        note_memory(&curer);
    uint32_t last = NONE;
    for (uint32_t i = 0; (reuses || builds) && i < remedy->call_edits.count; i++) {
        const struct edit *edit = &remedy->call_edits.items[i];
        if (edit->target == last || (edit->kind != EDIT_CUT_CALL && edit->kind != EDIT_DROP_CALL))
            continue;
        last = edit->target;
        (reuses ? cure_reuse : cure_build)(&curer, last);
    }
    for (uint32_t i = 0; is(remedy, "pin-buffer") && i < remedy->op_edits.count; i++)
        cure_copy(&curer, &remedy->op_edits.items[i]);
    for (uint32_t i = 0; is(remedy, "flush") && i < remedy->op_edits.count; i++)
        cure_flush(&curer, &remedy->op_edits.items[i]);
    edit_list first_uses = first_use_edits(model, &curer.kept_buffers);
    ARRAY_EACH (edit, &first_uses)
        add(&curer, *edit);
    ARRAY_FREE(&first_uses);
    ARRAY_FREE(&curer.kept_buffers);
    ARRAY_SORT(&curer.cured.call_edits, compare_targets);
    ARRAY_SORT(&curer.cured.op_edits, compare_targets);
    curer.cured.beyond_windows_ns = remedy_time_beyond_windows(findings->course, &curer.cured);
    table_free(&curer.builds);
    table_free(&curer.left_alone);
    table_free(&curer.sizes);
    table_free(&curer.gpus);
    free(curer.hands_on);
    return curer.cured;
}
