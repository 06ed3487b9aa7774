/* Runs the program again on paper. Threads keep their own work between calls, and operations their
 * lengths. When each operation starts, and when each wait ends, follows from the dependencies. */
#include "base/memory.h"
#include "predict/plan.h"

/* What a tracer adds to a CUDA call, with no label of its own: docs/benchmarks/overhead.md. */
static const int64_t TRACER_COST_OF_LAUNCH = 1600;
static const int64_t TRACER_COST_OF_CALL = 400;

static const int64_t ASYNC_CALL = 5 * MICROSECOND;

/* Times are kept under this, so that sums of damaged ones can't overflow. */
static const int64_t LATEST = INT64_C(1) << 60;

struct thread_clock {
    int64_t recorded_end;
    int64_t end;
};

/* The ends of a queue's latest entries. */
struct ring {
    ARRAY(int64_t) ends;
    uint32_t oldest;
};

/* The call being replayed. */
struct current {
    uint32_t id;
    struct step step;
    int64_t start;
    int64_t end;
    int64_t cut; /* still to be taken out of it */
    bool pinned;
};

struct run {
    const struct plan *plan;
    int64_t *call_ends;
    int64_t *op_ends;
    const struct model *model;
    struct scenario scenario;
    struct thread_clock *threads;
    struct ring *rings;
    struct current call;
    int64_t shift; /* how much later than recorded the current call starts */
    int64_t end;
    /* Cursors into the sorted lists. */
    uint32_t op, step, delay, pause, call_edit, op_edit, share;
};

static int64_t bounded(int64_t time)
{
    return time_clamp(time, -LATEST, LATEST);
}

static bool is_fixed(const struct run *run, uint32_t finding)
{
    return run->scenario.fixed && run->scenario.fixed[finding];
}

static int64_t call_end(const struct run *run, uint32_t id)
{
    return id == run->call.id ? run->call.end
                              : run->call_ends[recall_place(&run->plan->recall, id)];
}

static void follow(struct thread_clock *after, int64_t recorded_end, int64_t end)
{
    after->recorded_end = time_max(after->recorded_end, recorded_end);
    after->end = time_max(after->end, end);
}

static int64_t start_of_call(struct run *run, uint32_t id)
{
    const struct plan *plan = run->plan;
    const struct call *call = &run->model->calls.items[id];
    struct thread_clock after = run->threads[call->thread];
    int64_t tracer_ns = 0;
    for (; run->pause < plan->pauses.count && plan->pauses.items[run->pause].call == id;
         run->pause++) {
        const struct pause *pause = &plan->pauses.items[run->pause];
        tracer_ns += run->scenario.untraced ? pause->tracer_ns : 0;
        if (pause->guessed && !run->scenario.follow_guesses)
            continue;
        if (pause->anchor != NONE)
            follow(&after, run->model->calls.items[pause->anchor].span.end,
                   call_end(run, pause->anchor));
        if (pause->op < run->op)
            follow(&after, run->model->ops.items[pause->op].span.end, run->op_ends[pause->op]);
    }
    return bounded(after.end + time_max(0, call->span.start - after.recorded_end - tracer_ns));
}

static void apply_call_edit(struct current *call, const struct edit *edit)
{
    if (edit->kind == EDIT_CUT_CALL) {
        call->cut = bounded(call->cut + edit->ns);
        return;
    }
    if (edit->kind != EDIT_PINNED_BLOCKING)
        call->step.awaited = NONE;
    if (edit->kind == EDIT_DROP_CALL) {
        call->step.own_ns = 0;
        call->step.holder = NONE;
    } else if (edit->kind != EDIT_NO_WAIT) {
        call->step.own_ns = time_min(call->step.own_ns, ASYNC_CALL);
        call->pinned = true;
    }
}

static void apply_fixes(struct run *run, struct current *call)
{
    const struct plan *plan = run->plan;
    const struct analysis *analysis = plan->analysis;
    for (; run->call_edit < plan->call_edits.count &&
           plan->call_edits.items[run->call_edit].target == call->id;
         run->call_edit++) {
        const struct edit *edit = &plan->call_edits.items[run->call_edit];
        if (!is_fixed(run, edit->finding))
            continue;
        apply_call_edit(call, edit);
        if (edit->kind == EDIT_PINNED_BLOCKING)
            call->step.awaited = links_last_op(run->model, call->id);
    }
    for (;
         run->share < analysis->shares.count && analysis->shares.items[run->share].call == call->id;
         run->share++) {
        const struct share *share = &analysis->shares.items[run->share];
        if (is_fixed(run, share->finding) && plan->fixes[share->finding].cuts_shares)
            call->cut = bounded(call->cut + share->ns);
    }
}

static void begin_call(struct run *run, uint32_t id)
{
    const struct plan *plan = run->plan;
    const struct call *recorded = &run->model->calls.items[id];
    struct current *call = &run->call;
    *call = (struct current){.id = id,
                             .step = {id, NONE, NONE, span_ns(recorded->span), 0},
                             .start = start_of_call(run, id)};
    run->shift = call->start - recorded->span.start;
    if (run->step < plan->steps.count && plan->steps.items[run->step].call == id)
        call->step = plan->steps.items[run->step++];
    if (run->scenario.untraced) {
        const struct api *api = call_api(run->model, recorded);
        call->cut = call->step.tracer_ns;
        bool times_kernel = api->kind == API_LAUNCH &&
                            !call_process_has(run->model, recorded, PROCESS_LACKS_KERNELS);
        if (!(api->traits & API_OPENCL))
            call->cut += times_kernel ? TRACER_COST_OF_LAUNCH : TRACER_COST_OF_CALL;
    }
    if (run->scenario.fixed)
        apply_fixes(run, call);
    if (call->step.holder != NONE)
        call->start = time_max(call->start, call_end(run, call->step.holder));
    call->end = bounded(call->start + time_max(0, call->step.own_ns - call->cut));
}

/* A full queue holds the call until its oldest entry has ended. */
static void take_slot(struct run *run, const struct op *op, int64_t end)
{
    uint32_t depth = run->plan->depths[op->queue];
    struct ring *ring = &run->rings[op->queue];
    if (!depth || (op->flags & OP_IN_GRAPH && op_is_timed(op)))
        return;
    if (ring->ends.count < depth) {
        ARRAY_PUSH(&ring->ends, end);
        return;
    }
    int64_t *slot = &ring->ends.items[ring->oldest];
    if (op->call == run->call.id)
        run->call.end = time_max(run->call.end, *slot);
    *slot = end;
    ring->oldest = ring->oldest + 1 == depth ? 0 : ring->oldest + 1;
}

struct timing {
    struct delay delay;
    const struct late_wait *late;
    bool ordinary;
    int64_t length;
    int64_t sooner;
};

static struct timing timing_of(struct run *run, const struct op *op)
{
    const struct plan *plan = run->plan;
    struct timing timing = {{run->op, NONE, 0}, NULL, true, span_ns(op->span), 0};
    if (run->delay < plan->delays.count && plan->delays.items[run->delay].op == run->op) {
        timing.delay = plan->delays.items[run->delay++];
        timing.ordinary = false;
    }
    for (; run->op_edit < plan->op_edits.count &&
           plan->op_edits.items[run->op_edit].target <= run->op;
         run->op_edit++) {
        const struct edit *edit = &plan->op_edits.items[run->op_edit];
        if (!is_fixed(run, edit->finding))
            continue;
        if (edit->kind == EDIT_CUT_OP)
            timing.length = time_max(0, timing.length - edit->ns);
        else if (edit->kind == EDIT_END_SOONER)
            timing.sooner = time_max(timing.sooner, edit->ns);
        else if (edit->kind == EDIT_SET_OP)
            timing.length = edit->ns;
        else if (edit->kind == EDIT_CUT_DELAY)
            timing.delay.ns = time_max(0, timing.delay.ns - edit->ns);
        else if (edit->kind == EDIT_EARLIER_EVENT)
            timing.late = &plan->analysis->late_waits.items[edit->ns];
        else
            timing.delay = (struct delay){run->op, NONE, 0};
    }
    return timing;
}

/* The call's work before its operation started is part of that operation's delay. Whatever is cut
 * from the call comes out of that first, and so does its time on a lock. */
static int64_t start_inside_call(struct run *run, const struct op *op, int64_t free_at,
                                 struct timing timing)
{
    struct current *call = &run->call;
    struct latency latency = run->plan->latencies[op_device(run->model, op)];
    int64_t lead = timing.ordinary ? 0 : timing.delay.ns;
    if (call->pinned || call->step.holder != NONE)
        lead = 0;
    int64_t taken = time_clamp(lead, 0, call->cut);
    if (call->step.awaited != NONE)
        call->cut -= taken;
    lead -= taken;
    if (call->step.awaited == NONE && lead <= 0) {
        int64_t early = run->model->calls.items[call->id].span.end - op->span.start;
        int64_t handed_over = time_max(call->start, call->end - early);
        return time_max(free_at + latency.after_device, handed_over);
    }
    /* A launch's lead is host work, which runs beside the device's. */
    if (call->step.awaited == NONE && op->kind == OP_KERNEL)
        return time_max(free_at + latency.after_device, call->start + lead);
    return time_max(free_at + latency.after_device, call->start + latency.after_host) + lead;
}

static int64_t start_of_op(struct run *run, const struct op *op, int64_t free_at,
                           struct timing timing)
{
    const struct plan *plan = run->plan;
    if (timing.delay.contender != NONE)
        free_at = time_max(free_at, run->op_ends[timing.delay.contender]);
    if (op->queue == NONE || (op->call == NONE && free_at == -LATEST))
        return op->span.start + run->shift;
    if (op->call == run->call.id && starts_inside_call(run->model, op))
        return start_inside_call(run, op, free_at, timing);
    int64_t submitted = op->call == NONE ? -LATEST : call_end(run, op->call);
    struct latency latency = plan->latencies[op_device(run->model, op)];
    if (timing.ordinary)
        return time_max(free_at + latency.after_device, submitted + latency.after_host);
    return time_max(free_at, submitted) + timing.delay.ns;
}

static void replay_op(struct run *run)
{
    const struct links *links = run->model->links;
    const struct op *op = &run->model->ops.items[run->op];
    struct timing timing = timing_of(run, op);
    int64_t end = -LATEST;
    for (uint32_t i = links->first_dependency[run->op]; i < links->first_dependency[run->op + 1];
         i++) {
        uint32_t earlier = links->dependencies.items[i].op;
        if (timing.late && earlier == timing.late->event)
            earlier = timing.late->needed;
        end = time_max(end, run->op_ends[earlier]);
    }
    if (op_is_timed(op)) {
        int64_t start = bounded(start_of_op(run, op, end, timing));
        int64_t submitted = op->call == NONE ? start : time_min(start, call_end(run, op->call));
        end = bounded(time_max(submitted, start - timing.sooner) + timing.length);
        run->end = time_max(run->end, end);
    }
    run->op_ends[run->op] = end;
    if (op->queue != NONE)
        take_slot(run, op, end);
}

static void end_call(struct run *run)
{
    struct current *call = &run->call;
    const struct call *recorded = &run->model->calls.items[call->id];
    if (call->step.awaited < run->op)
        call->end = bounded(time_max(call->start, run->op_ends[call->step.awaited]) +
                            time_max(0, call->step.own_ns - call->cut));
    else if (call->step.awaited != NONE)
        call->end = bounded(call->start + span_ns(recorded->span));
    run->threads[recorded->thread] = (struct thread_clock){recorded->span.end, call->end};
    run->end = time_max(run->end, call->end);
    if (recall_has(&run->plan->recall, call->id))
        run->call_ends[recall_place(&run->plan->recall, call->id)] = call->end;
}

static void replay_ops_up_to(struct run *run, uint32_t call)
{
    const struct model *model = run->model;
    for (; run->op < model->ops.count; run->op++) {
        uint32_t origin = model->ops.items[run->op].call;
        if (origin != NONE && origin > call)
            break;
        replay_op(run);
    }
}

void timetable_free(struct timetable *timetable)
{
    free(timetable->call_ends);
    free(timetable->op_ends);
}

int64_t replay(const struct plan *plan, struct scenario scenario, struct timetable *timetable)
{
    const struct model *model = plan->model;
    if (!timetable->call_ends)
        *timetable = (struct timetable){memory_zeroed(plan->recall.count, sizeof(int64_t)),
                                        memory_zeroed(model->ops.count, sizeof(int64_t))};
    struct run run = {.plan = plan,
                      .call_ends = timetable->call_ends,
                      .op_ends = timetable->op_ends,
                      .model = model,
                      .scenario = scenario,
                      .threads = memory_zeroed(model->threads.count, sizeof *run.threads),
                      .rings = memory_zeroed(model->queues.count, sizeof *run.rings)};
    for (uint32_t id = 0; id < model->calls.count; id++) {
        ARRAY_PREFETCH(&model->calls, id);
        ARRAY_PREFETCH(&model->ops, run.op);
        begin_call(&run, id);
        replay_ops_up_to(&run, id);
        end_call(&run);
    }
    for (uint32_t queue = 0; queue < model->queues.count; queue++)
        ARRAY_FREE(&run.rings[queue].ends);
    free(run.rings);
    free(run.threads);
    return run.end + plan->tail_ns - (scenario.untraced ? plan->tail_tracer_ns : 0);
}
