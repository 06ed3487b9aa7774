/* What threads did between their calls. No trace shows a thread being started, joined or signalled,
 * so those links come from timing. */
#include "base/memory.h"
#include "predict/plan.h"

/* A thread that is woken by another makes its next call within this time. */
static const int64_t WAKES_WITHIN = 200 * MICROSECOND;

/* Shorter pauses are taken as the thread's own work. */
static const int64_t SHORTEST_BLOCK = 500 * MICROSECOND;
static const int64_t SHORTEST_GRAPHICS_WAIT = 100 * MICROSECOND;
static const int64_t SHORTEST_TRACER_PAUSE = 20 * MICROSECOND;

/* A thread that ends this shortly before another's next call was being joined. */
static const int64_t JOINS_WITHIN = 5 * MILLISECOND;

/* How many calls back the search for a signal goes. */
enum {
    LOOK_BACK = 64
};

struct thread_facts {
    uint32_t previous; /* while sweeping */
    uint32_t last;
};

struct sweep {
    struct plan *plan;
    struct thread_facts *threads;
    uint32_t *main_threads; /* for each process: the first to make a call */
    uint32_t *last_calls;   /* for each process: the call that ends last */
    uint32_t *next_call;    /* for each call: the next on its thread, or NONE */
    index_list *finished;   /* for each process: unjoined threads whose last call has begun */
    struct span_index calls;
    struct span_index labels;
    index_list found;
};

static uint32_t tracer_thread(const void *model, uint32_t index)
{
    const struct label *label = &((const struct model *)model)->labels.items[index];
    return label->kind == LABEL_TRACER ? label->thread : NONE;
}

/* A signal is guessed only from a call that took long, or that its thread paused after. A thread
 * that calls all the time has a call ending just before everything. */
static uint32_t process_if_signal(const void *context, uint32_t id)
{
    const struct sweep *sweep = context;
    const struct model *model = sweep->plan->model;
    const struct call *call = &model->calls.items[id];
    uint32_t next = sweep->next_call[id];
    bool pauses =
        next == NONE || model->calls.items[next].span.start - call->span.end >= SHORTEST_BLOCK;
    return pauses || span_ns(call->span) >= SHORTEST_BLOCK ? call_process(model, call) : NONE;
}

static int64_t tracer_time(struct sweep *sweep, uint32_t thread, struct span span)
{
    if (span_ns(span) < SHORTEST_TRACER_PAUSE)
        return 0;
    int64_t total = 0;
    span_index_find(&sweep->labels, thread, span, &sweep->found);
    ARRAY_EACH (index, &sweep->found) {
        struct span label = sweep->plan->model->labels.items[*index].span;
        int64_t end = time_clamp(label.end, span.start, span.end);
        total += end - time_min(end, time_max(label.start, span.start));
        span.start = end;
    }
    return total;
}

static int64_t end_of(const struct sweep *sweep, uint32_t call)
{
    return call == NONE ? 0 : sweep->plan->model->calls.items[call].span.end;
}

/* A new thread follows its process's first thread, and a new process the last that had ended. */
static uint32_t starter(struct sweep *sweep, uint32_t id)
{
    const struct model *model = sweep->plan->model;
    const struct call *call = &model->calls.items[id];
    uint32_t process = call_process(model, call);
    if (sweep->main_threads[process] != NONE) {
        uint32_t parent = sweep->threads[sweep->main_threads[process]].previous;
        return end_of(sweep, parent) <= call->span.start ? parent : NONE;
    }
    sweep->main_threads[process] = call->thread;
    uint32_t latest = NONE;
    for (uint32_t other = 0; other < model->processes.count; other++) {
        uint32_t last = sweep->last_calls[other];
        if (last < id && end_of(sweep, last) <= call->span.start &&
            end_of(sweep, last) >= end_of(sweep, latest))
            latest = last;
    }
    sweep->plan->process_starts[process] = end_of(sweep, latest);
    return latest;
}

/* Gives whether the process's first thread was joining others during this pause. */
static bool add_joins(struct sweep *sweep, uint32_t id, struct span pause)
{
    const struct model *model = sweep->plan->model;
    index_list *finished = &sweep->finished[call_process(model, &model->calls.items[id])];
    uint32_t first = sweep->plan->pauses.count;
    uint32_t kept = 0;
    bool recent = false;
    ARRAY_EACH (thread, finished) {
        uint32_t last = sweep->threads[*thread].last;
        if (end_of(sweep, last) > pause.end) {
            finished->items[kept++] = *thread;
        } else if (end_of(sweep, last) > pause.start) {
            ARRAY_PUSH(&sweep->plan->pauses,
                       (struct pause){.call = id, .anchor = last, .op = NONE});
            recent = recent || pause.end - end_of(sweep, last) <= JOINS_WITHIN;
        }
    }
    finished->count = kept;
    for (uint32_t i = first; i < sweep->plan->pauses.count; i++)
        sweep->plan->pauses.items[i].guessed = !recent;
    return sweep->plan->pauses.count > first;
}

static void consider(const struct sweep *sweep, uint32_t id, uint32_t other, struct span pause,
                     uint32_t *latest)
{
    const struct model *model = sweep->plan->model;
    const struct call *call = &model->calls.items[other];
    if (other < id && call_process(model, call) == call_process(model, &model->calls.items[id]) &&
        call->span.end > pause.start && call->span.end <= pause.end &&
        call->span.end >= end_of(sweep, *latest))
        *latest = other;
}

/* The last call to end on another thread during this one's pause, if it can be a signal. */
static uint32_t signaller(struct sweep *sweep, uint32_t id, struct span pause)
{
    const struct model *model = sweep->plan->model;
    uint32_t latest = NONE;
    for (uint32_t back = 1; back <= LOOK_BACK && back <= id; back++)
        consider(sweep, id, id - back, pause, &latest);
    if (latest != NONE && process_if_signal(sweep, latest) == NONE)
        latest = NONE;
    struct span window = {pause.end - WAKES_WITHIN, pause.end};
    span_index_find(&sweep->calls, call_process(model, &model->calls.items[id]), window,
                    &sweep->found);
    ARRAY_EACH (other, &sweep->found)
        consider(sweep, id, *other, pause, &latest);
    return latest;
}

/* A thread that has handed a frame back may block in the graphics API until the device catches up.
 * It did if the device worked through its pause and was still behind at the end. */
static void plan_graphics_wait(struct sweep *sweep, uint32_t id, struct span span)
{
    const struct model *model = sweep->plan->model;
    struct pause pause = {.call = id, .anchor = NONE, .op = NONE, .guessed = true};
    uint32_t previous = sweep->threads[model->calls.items[id].thread].previous;
    uint32_t release = model->links->first_op[previous];
    span_index_find(&model->links->timed, call_process(model, &model->calls.items[id]), span,
                    &sweep->found);
    ARRAY_EACH (op, &sweep->found) {
        if (*op < release && model->ops.items[*op].span.end <= span.end)
            pause.op = *op;
    }
    if (release == NONE || pause.op == NONE)
        return;
    pause.guessed = model->ops.items[release].span.end <= span.end;
    ARRAY_PUSH(&sweep->plan->pauses, pause);
}

static void plan_pause(struct sweep *sweep, uint32_t id)
{
    const struct model *model = sweep->plan->model;
    const struct call *call = &model->calls.items[id];
    struct thread_facts *thread = &sweep->threads[call->thread];
    struct pause start = {
        .call = id, .anchor = thread->previous == NONE ? starter(sweep, id) : NONE, .op = NONE};
    struct span span = {end_of(sweep, thread->previous == NONE ? start.anchor : thread->previous),
                        call->span.start};
    start.tracer_ns = tracer_time(sweep, call->thread, span);
    if (start.anchor != NONE || start.tracer_ns)
        ARRAY_PUSH(&sweep->plan->pauses, start);

    bool is_main = sweep->main_threads[call_process(model, call)] == call->thread;
    if (span_ns(span) >= SHORTEST_BLOCK && model->threads.count > 1 &&
        !(is_main && add_joins(sweep, id, span))) {
        struct pause signal = {
            .call = id, .anchor = signaller(sweep, id, span), .op = NONE, .guessed = true};
        if (signal.anchor != NONE)
            ARRAY_PUSH(&sweep->plan->pauses, signal);
    }
    if (thread->previous != NONE && span_ns(span) >= SHORTEST_GRAPHICS_WAIT &&
        call_kind(model, &model->calls.items[thread->previous]) == API_INTEROP_RELEASE)
        plan_graphics_wait(sweep, id, span);
    thread->previous = id;
    if (thread->last == id && !is_main)
        ARRAY_PUSH(&sweep->finished[call_process(model, call)], call->thread);
}

static void plan_tail(struct sweep *sweep)
{
    struct plan *plan = sweep->plan;
    const struct model *model = plan->model;
    uint32_t last = NONE;
    for (uint32_t process = 0; process < model->processes.count; process++) {
        if (sweep->last_calls[process] != NONE &&
            end_of(sweep, sweep->last_calls[process]) >= end_of(sweep, last))
            last = sweep->last_calls[process];
    }
    int64_t device_end = 0;
    ARRAY_EACH (op, &model->ops) {
        if (op_is_timed(op))
            device_end = time_max(device_end, op->span.end);
    }
    struct span tail = {time_max(end_of(sweep, last), device_end), model->wall_ns};
    plan->tail_ns = span_ns(tail);
    if (last != NONE) {
        uint32_t thread = sweep->main_threads[call_process(model, &model->calls.items[last])];
        plan->tail_tracer_ns = tracer_time(sweep, thread, tail);
    }
}

static void survey(struct sweep *sweep)
{
    const struct model *model = sweep->plan->model;
    for (uint32_t thread = 0; thread < model->threads.count; thread++)
        sweep->threads[thread] = (struct thread_facts){NONE, NONE};
    for (uint32_t id = 0; id < model->calls.count; id++) {
        const struct call *call = &model->calls.items[id];
        uint32_t *on_thread = &sweep->threads[call->thread].last;
        uint32_t *in_process = &sweep->last_calls[call_process(model, call)];
        if (*on_thread != NONE)
            sweep->next_call[*on_thread] = id;
        *on_thread = id;
        if (call->span.end >= end_of(sweep, *in_process))
            *in_process = id;
    }
}

void plan_threads(struct plan *plan)
{
    const struct model *model = plan->model;
    plan->process_starts = memory_zeroed(model->processes.count, sizeof *plan->process_starts);
    struct sweep sweep = {.plan = plan,
                          .threads = memory_zeroed(model->threads.count, sizeof *sweep.threads),
                          .main_threads = indexes_create(model->processes.count),
                          .last_calls = indexes_create(model->processes.count),
                          .next_call = indexes_create(model->calls.count),
                          .finished = memory_zeroed(model->processes.count, sizeof *sweep.finished),
                          .labels = span_index_create(SPAN_SOURCE(
                              &model->labels, model->threads.count, tracer_thread, model))};
    survey(&sweep);
    sweep.calls = span_index_create(
        SPAN_SOURCE(&model->calls, model->processes.count, process_if_signal, &sweep));
    for (uint32_t id = 0; id < model->calls.count; id++)
        plan_pause(&sweep, id);
    plan_tail(&sweep);
    ARRAY_EACH (pause, &plan->pauses)
        plan->has_guesses = plan->has_guesses || pause->guessed;

    span_index_free(&sweep.calls);
    span_index_free(&sweep.labels);
    for (uint32_t process = 0; process < model->processes.count; process++)
        ARRAY_FREE(&sweep.finished[process]);
    free(sweep.finished);
    ARRAY_FREE(&sweep.found);
    free(sweep.threads);
    free(sweep.main_threads);
    free(sweep.last_calls);
    free(sweep.next_call);
}
