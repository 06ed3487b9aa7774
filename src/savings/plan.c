/* Takes the run apart into what a replay keeps and what it works out again. */
#include "savings/plan.h"

#include "base/memory.h"
#include "base/parallel.h"

/* Fewer gaps between operations than this are those of start-up, and say little of the rest. */
enum {
    FEWEST_GAPS = 32
};

/* A call this short holds nothing but its own cost. */
static const int64_t PLAIN_CALL = 10 * MICROSECOND;

struct mean {
    double sum;
    double count;
};

static int64_t mean_of(struct mean mean)
{
    return mean.count > 0 ? (int64_t)(mean.sum / mean.count) : 0;
}

/* Gives whether the delay is an ordinary one. */
static bool plan_delay(struct plan *plan, uint32_t index, int64_t ready, index_list *found)
{
    const struct explainer *explainer = plan->findings->explainer;
    const struct op *op = &plan->model->ops.items[index];
    struct delay delay = {index, NONE, op->span.start - ready};
    struct loss loss;
    if (llabs(delay.ns) <= usual_latency(explainer, op_device(plan->model, op)).limit &&
        (delay.ns <= PLAIN_CALL || !explain_loss(explainer, index, &loss)))
        return true;
    uint32_t contender = op_contender(plan->model, index, ready, found);
    if (contender < index) {
        delay.contender = contender;
        delay.ns = op->span.start - plan->model->ops.items[contender].span.end;
    }
    ARRAY_PUSH(&plan->delays, delay);
    return false;
}

struct means {
    struct mean between_kernels;
    struct mean after_device;
    struct mean after_host;
};

static void plan_delays(struct plan *plan)
{
    const struct model *model = plan->model;
    struct means *means = memory_zeroed(model->devices.count, sizeof *means);
    bool *ran_kernel = memory_zeroed(model->queues.count, sizeof *ran_kernel);
    index_list found = {0};
    for (uint32_t i = 0; i < model->ops.count; i++) {
        ARRAY_PREFETCH(&model->ops, i);
        const struct op *op = &model->ops.items[i];
        if (!op_is_timed(op) || op->queue == NONE)
            continue;
        bool between_kernels = ran_kernel[op->queue] && op->kind == OP_KERNEL;
        ran_kernel[op->queue] = op->kind == OP_KERNEL;
        int64_t free_at = hold_end(model, links_hold(model, i));
        int64_t submitted = links_submitted(model, op);
        int64_t ready = time_max(free_at, submitted);
        if (ready == INT64_MIN || !plan_delay(plan, i, ready, &found) ||
            starts_inside_call(model, op))
            continue;
        struct means *device = &means[op_device(model, op)];
        struct mean *mean = free_at < submitted ? &device->after_host
                            : between_kernels   ? &device->between_kernels
                                                : &device->after_device;
        mean->sum += (double)(op->span.start - ready);
        mean->count++;
    }
    plan->latencies = memory_zeroed(model->devices.count, sizeof *plan->latencies);
    for (uint32_t i = 0; i < model->devices.count; i++) {
        struct mean kernels = means[i].between_kernels;
        struct mean others = means[i].after_device;
        plan->latencies[i] = (struct latencies){
            mean_of(kernels.count > 0 ? kernels : others),
            mean_of(others.count > 0 ? others : kernels), mean_of(means[i].after_host),
            kernels.count >= FEWEST_GAPS, device_tracer_gap(model, i)};
    }
    ARRAY_FREE(&found);
    free(ran_kernel);
    free(means);
}

/* The operation that a call returned after, where it had to. */
static uint32_t awaited_op(const struct plan *plan, uint32_t id,
                           const struct explanation *explanation)
{
    const struct model *model = plan->model;
    const struct call *call = &model->calls.items[id];
    uint32_t last = links_last_op(model, id);
    enum api_kind kind = call_kind(model, call);
    if (call_is_wait(model, call) || kind == API_FREE || kind == API_UNPIN) {
        if (links_awaited(model, id).op != NONE)
            return last;
    }
    const struct op *own = last == NONE ? NULL : &model->ops.items[last];
    bool blocks = call_blocks(model, call);
    if (own && op_is_timed(own) && own->span.end <= call->span.end &&
        (blocks || (own->flags & OP_PAGEABLE && own->direction == COPY_TO_HOST)))
        return last;

    uint32_t latest = NONE;
    int64_t latest_end = INT64_MIN;
    ARRAY_EACH (segment, &explanation->segments) {
        uint32_t op = segment->reason.op;
        if (op != NONE && segment->reason.cause != CAUSE_CONTENTION &&
            segment->span.end > latest_end) {
            latest = op;
            latest_end = segment->span.end;
        }
    }
    return latest;
}

static int64_t awaited_end(const struct model *model, uint32_t op)
{
    if (op == NONE)
        return INT64_MIN;
    return hold_end(model, links_follow(model, (struct dependency){op, VIA_QUEUE, false}));
}

static void plan_stop(struct plan *plan, uint32_t id, struct explanation *explanation, bool *filled)
{
    const struct model *model = plan->model;
    const struct call *call = &model->calls.items[id];
    struct explainer *explainer = plan->findings->explainer;
    explain_call_ending(explainer, id, explanation);
    struct stop stop = {id, awaited_op(plan, id, explanation), NONE, 0, 0};
    int64_t work_end = awaited_end(model, stop.awaited);
    int64_t own_from = time_clamp(work_end, call->span.start, call->span.end);
    bool ordinary_wake_up = false;
    ARRAY_EACH (segment, &explanation->segments) {
        const struct reason *reason = &segment->reason;
        int64_t ns = time_max(0, segment->span.end - time_max(segment->span.start, own_from));
        if (reason->cause == CAUSE_DRIVER_LOCK && reason->blame < id)
            stop.holder =
                stop.holder == NONE || reason->blame > stop.holder ? reason->blame : stop.holder;
        else if (reason->cause == CAUSE_QUEUE_FULL && call->queue != NONE)
            filled[call->queue] = true;
        else if (reason->cause == CAUSE_WAKE_UP && reason->detail == DETAIL_NONE &&
                 call_is_wait(model, call))
            ordinary_wake_up = true;
        else
            stop.own_ns += ns;
        if (reason->cause == CAUSE_TRACER)
            stop.tracer_ns += span_ns(segment->span);
    }
    if (ordinary_wake_up)
        stop.own_ns += usual_wake_up(explainer, call_process(model, call)).median;
    if (stop.awaited != NONE || stop.own_ns != span_ns(call->span) || stop.tracer_ns)
        ARRAY_PUSH(&plan->stops, stop);
}

static void plan_stops(struct plan *plan)
{
    const struct model *model = plan->model;
    bool *filled = memory_zeroed(model->queues.count, sizeof *filled);
    struct explanation explanation = {0};
    for (uint32_t id = 0; id < model->calls.count; id++) {
        ARRAY_PREFETCH(&model->calls, id);
        const struct call *call = &model->calls.items[id];
        /* A free that found the device idle may have to wait once the run is changed. */
        if (span_ns(call->span) > PLAIN_CALL || call_blocks(model, call) ||
            api_always_drains(call_api(model, call)))
            plan_stop(plan, id, &explanation, filled);
    }
    explanation_free(&explanation);

    plan->depths = memory_zeroed(model->queues.count, sizeof *plan->depths);
    for (uint32_t queue = 0; queue < model->queues.count; queue++) {
        uint32_t peak = explainer_peak_depth(plan->findings->explainer, queue);
        plan->fills_queue |= filled[queue];
        if (filled[queue])
            plan->depths[queue] = peak;
        else if (!model->devices.items[model->queues.items[queue].device].opencl)
            plan->depths[queue] = peak > LAUNCH_QUEUE_DEPTH ? peak : LAUNCH_QUEUE_DEPTH;
    }
    free(filled);
}

/* The time between operations, and between calls. */
static void plan_gaps(void *plan)
{
    plan_delays(plan);
    plan_threads(plan);
}

static void survey_overlap(struct plan *plan)
{
    const struct model *model = plan->model;
    uint64_t *feeders = memory_zeroed(model->devices.count, sizeof *feeders);
    for (uint32_t id = plan->course->steady.first_turn; id < plan->course->steady.end_call; id++) {
        const struct op *op = call_timed_op(model, id);
        if (!op || op->queue == NONE)
            continue;
        uint64_t feeder = table_pair(op->queue + 1, course_lane(plan->course, id));
        uint64_t *first = &feeders[op_device(model, op)];
        plan->may_overlap |= *first && *first != feeder;
        plan->lacks_shapes |= op->kind == OP_KERNEL && !op->shape.blocks;
        *first = feeder;
    }
    free(feeders);
}

static void plan_calls(void *plan)
{
    plan_stops(plan);
    survey_overlap(plan);
}

struct plan *plan_create(const struct findings *findings)
{
    struct plan *plan = memory_zeroed(1, sizeof *plan);
    *plan = (struct plan){findings, findings->course, .model = findings->model};
    parallel_run((struct job){plan_calls, plan}, (struct job){plan_gaps, plan});
    plan->recall = recall_create(plan);
    return plan;
}

void plan_free(struct plan *plan)
{
    ARRAY_FREE(&plan->stops);
    ARRAY_FREE(&plan->delays);
    ARRAY_FREE(&plan->pauses);
    free(plan->latencies);
    free(plan->depths);
    free(plan->recall.groups);
    free(plan);
}
