/* The host's side of a replay. Lanes keep their own work between calls. When each wait ends follows
 * from the operations that it waits for. */
#include <math.h>

#include "base/memory.h"
#include "base/parallel.h"
#include "model/framework.h"
#include "savings/run.h"

static void follow(struct lane_clock *after, int64_t recorded_end, int64_t end)
{
    after->recorded_end = time_max(after->recorded_end, recorded_end);
    after->end = time_max(after->end, end);
}

static int64_t start_of_call(struct run *run, const struct call *call, struct lane_clock after)
{
    const struct plan *plan = run->plan;
    int64_t cut = run->call.pause_cut;
    for (; run->pause < plan->pauses.count && plan->pauses.items[run->pause].call == run->call.id;
         run->pause++) {
        const struct pause *pause = &plan->pauses.items[run->pause];
        cut += run->scenario->traced ? 0 : pause->tracer_ns;
        if (pause->guessed && !run->scenario->follow_guesses)
            continue;
        if (pause->anchor != NONE)
            follow(&after, run->model->calls.items[pause->anchor].span.end,
                   call_end(run, pause->anchor));
        if (pause->op < run->op && !run->call.dropped)
            follow(&after, run->model->ops.items[pause->op].span.end, *op_end(run, pause->op));
    }
    return bounded(after.end + time_max(0, call->span.start - after.recorded_end - cut));
}

static void apply_edit(struct run *run, struct lane_clock *lane, const struct edit *edit)
{
    struct current *call = &run->call;
    switch (edit->kind) {
    case EDIT_CUT_PAUSE:
        call->pause_cut = bounded(call->pause_cut + edit->value);
        break;
    case EDIT_CUT_CALL:
        call->cut = bounded(call->cut + edit->value);
        break;
    case EDIT_NO_WAIT:
        call->stop.awaited = NONE;
        break;
    case EDIT_PINNED_ASYNC:
    case EDIT_PINNED_BLOCKING:
        call->stop.awaited =
            edit->kind == EDIT_PINNED_ASYNC ? NONE : links_last_op(run->model, call->id);
        call->stop.own_ns = time_min(call->stop.own_ns, ASYNC_CALL_COST);
        call->pinned = true;
        break;
    case EDIT_DROP_CALL:
        call->dropped = true;
        break;
    default:
        lane->graph_end = (uint32_t)edit->value + 1;
        lane->fused = edit->kind == EDIT_FUSE;
        break;
    }
}

/* A graph costs one launch, and runs on past any call that another change has dropped. */
static void launch_as_graph(struct current *call, struct lane_clock *lane, bool opens,
                            int64_t pause)
{
    call->in_graph = call->id < lane->graph_end;
    call->fused = call->in_graph && lane->fused;
    if (lane->in_graph && (call->in_graph || call->dropped) &&
        ((call->in_graph && !opens) || pause < LONGEST_DISPATCH))
        call->pause_cut = pause;
    if (call->in_graph) {
        int64_t own_ns = lane->in_graph ? GRAPH_NODE_COST : GRAPH_LAUNCH_COST;
        call->stop = (struct stop){call->id, NONE, call->stop.holder,
                                   time_min(own_ns, call->stop.own_ns), 0};
        call->cut = 0;
    }
    lane->in_graph = call->in_graph || (lane->in_graph && call->dropped);
}

static void begin_call(struct run *run, uint32_t id, struct lane_clock *lane)
{
    const struct plan *plan = run->plan;
    const struct call *recorded = &run->model->calls.items[id];
    struct current *call = &run->call;
    *call = (struct current){.id = id, .stop = {id, NONE, NONE, span_ns(recorded->span), 0}};
    if (run->stop < plan->stops.count && plan->stops.items[run->stop].call == id)
        call->stop = plan->stops.items[run->stop++];
    if (!run->scenario->traced) {
        struct tracer_cost cost = call_tracer_cost(run->model, recorded);
        call->cut = call->stop.tracer_ns + cost.inside_ns;
        call->pause_cut = cost.before_ns;
    }
    if (id >= run->call_edits.next_target || id < lane->graph_end || lane->in_graph) {
        bool opens = id >= lane->graph_end;
        for (const struct edit *edit; (edit = next_edit(run, &run->call_edits, id));)
            apply_edit(run, lane, edit);
        launch_as_graph(call, lane, opens, recorded->span.start - lane->recorded_end);
        if (call->dropped)
            call->stop = (struct stop){id, NONE, NONE, 0, 0};
    }
    call->start = start_of_call(run, recorded, *lane);
    run->shift = call->start - recorded->span.start;
    if (call->stop.holder != NONE)
        call->start = time_max(call->start, call_end(run, call->stop.holder));
    call->end = bounded(call->start + time_max(0, call->stop.own_ns - call->cut));
}

static void end_call(struct run *run, struct lane_clock *lane)
{
    struct current *call = &run->call;
    const struct call *recorded = &run->model->calls.items[call->id];
    if (call->stop.awaited < run->op)
        call->end = bounded(time_max(call->start, *op_end(run, call->stop.awaited)) +
                            time_max(0, call->stop.own_ns - call->cut));
    else if (call->stop.awaited != NONE)
        call->end = bounded(call->start + span_ns(recorded->span));
    lane->recorded_end = recorded->span.end;
    lane->end = call->end;
    if (recall_has(&run->plan->recall, call->id))
        run->call_ends[recall_place(&run->plan->recall, call->id)] = call->end;
}

/* Such a program waits for the loop's work before it goes on, though no call shows that. */
static bool waits_outside_api(const struct course *course)
{
    const struct steady *steady = &course->steady;
    return steady->steps.count &&
           framework_runs_on_pool(call_framework(course->model, steady->first_call));
}

/* Steps end as they do in the course: when their calls and their work have. */
static void replay_calls(struct run *run, uint32_t end)
{
    const struct model *model = run->model;
    const struct course *course = run->plan->course;
    const struct steady *steady = &course->steady;
    struct scenario *scenario = run->scenario;
    int64_t steady_end = 0;
    int64_t step_end = 0;
    uint32_t step = 0;
    bool owes_wait = waits_outside_api(course);
    for (uint32_t id = 0; id < end; id++) {
        ARRAY_PREFETCH(&model->calls, id);
        ARRAY_PREFETCH(&model->ops, run->op);
        uint32_t lane = course_lane(course, id);
        if (owes_wait && id >= steady->end_call && lane == steady->lane) {
            owes_wait = false;
            if (model->calls.items[id].span.start >= steady->span.end)
                follow(&run->lanes[lane], steady->span.end, steady_end);
        }
        begin_call(run, id, &run->lanes[lane]);
        if (id == steady->first_call) {
            int64_t lead = time_max(0, model->calls.items[id].span.start - steady->span.start);
            scenario->steady_start = steady_end = step_end =
                time_max(run->lanes[lane].end, run->call.start - lead);
        }
        replay_ops(run);
        end_call(run, &run->lanes[lane]);
        /* A lane that only watches would end sooner with the others. */
        if (course->background[lane])
            continue;
        int64_t reached = time_max(run->reached, run->call.end);
        run->end = time_max(run->end, reached);
        if (!course_is_steady(course, id))
            continue;
        steady_end = time_max(steady_end, reached);
        if (id < run->plan->excerpt.end_call)
            scenario->excerpt_ns = steady_end - scenario->steady_start;
        if (!scenario->step_ends || lane != steady->lane || id >= steady->steps_end_call)
            continue;
        while (step + 1 < steady->steps.count && id >= steady->steps.items[step + 1].first_call)
            scenario->step_ends[++step] = step_end;
        scenario->step_ends[step] = step_end = time_max(step_end, reached);
    }
    scenario->steady_ns = steady_end - scenario->steady_start;
}

static struct edit_cursor cursor_of(const edit_list *edits)
{
    return (struct edit_cursor){edits->items, edits->count ? edits->items + edits->count : NULL};
}

/* The ring of operations' ends holds as many as the replay ever looks back over. */
static uint32_t op_mask_for(const struct plan *plan, const struct scenario *scenario)
{
    uint32_t reach = plan->recall.op_reach;
    for (uint32_t i = 0; i < scenario->remedy_count; i++) {
        ARRAY_EACH (edit, &scenario->remedies[i]->op_edits) {
            if (edit->kind >= EDIT_FOLLOW_INSTEAD)
                reach_back(&reach, edit->target, (uint32_t)edit->value);
        }
    }
    return UINT32_MAX >> __builtin_clz(reach | 1);
}

static bool excerpt_will_do(const struct plan *plan, const struct scenario *scenario)
{
    bool will_do = scenario->baseline && scenario->baseline->excerpt_ns > 0;
    for (uint32_t i = 0; will_do && i < scenario->remedy_count; i++)
        will_do = excerpt_stands_for(&plan->excerpt, scenario->remedies[i]);
    return will_do;
}

/* The steady part shrinks as its excerpt did, and what follows it stays. */
static void extend_excerpt(struct scenario *scenario)
{
    const struct scenario *baseline = scenario->baseline;
    double ratio = (double)scenario->excerpt_ns / (double)baseline->excerpt_ns;
    scenario->steady_ns = (int64_t)fmin((double)baseline->steady_ns * ratio, (double)LATEST);
    scenario->run_ns =
        baseline->run_ns - scenario_steady_end(baseline) + scenario_steady_end(scenario);
}

static void replay(const struct plan *plan, struct scenario *scenario, struct timetable *timetable)
{
    const struct model *model = plan->model;
    uint32_t op_mask = op_mask_for(plan, scenario);
    if (!timetable->call_ends)
        timetable->call_ends = memory_zeroed(plan->recall.count, sizeof(int64_t));
    ARRAY_RESERVE(&timetable->op_ends, op_mask < model->ops.count ? op_mask + 1 : model->ops.count);
    struct run run = {
        .plan = plan,
        .model = model,
        .scenario = scenario,
        .call_ends = timetable->call_ends,
        .op_ends = timetable->op_ends.items,
        .op_mask = op_mask,
        .lanes = memory_zeroed(model->threads.count, sizeof *run.lanes),
        .queues = memory_zeroed(model->queues.count, sizeof *run.queues),
        .engines = memory_zeroed((size_t)model->devices.count * ENGINES, sizeof *run.engines),
        .call_edits = {memory_zeroed(scenario->remedy_count, sizeof(struct edit_cursor)), 0},
        .op_edits = {memory_zeroed(scenario->remedy_count, sizeof(struct edit_cursor)), 0}};
    for (uint32_t i = 0; i < scenario->remedy_count; i++) {
        run.call_edits.cursors[i] = cursor_of(&scenario->remedies[i]->call_edits);
        run.op_edits.cursors[i] = cursor_of(&scenario->remedies[i]->op_edits);
    }
    if (excerpt_will_do(plan, scenario)) {
        replay_calls(&run, plan->excerpt.end_call);
        extend_excerpt(scenario);
    } else {
        replay_calls(&run, model->calls.count);
        scenario->run_ns = run.end + plan->tail_ns - (scenario->traced ? 0 : plan->tail_tracer_ns);
    }
    for (uint32_t queue = 0; queue < model->queues.count; queue++)
        ARRAY_FREE(&run.queues[queue].ends);
    free(run.queues);
    free(run.lanes);
    free(run.engines);
    free(run.call_edits.cursors);
    free(run.op_edits.cursors);
}

void timetable_free(struct timetable *timetable)
{
    free(timetable->call_ends);
    ARRAY_FREE(&timetable->op_ends);
}

struct worker {
    const struct plan *plan;
    struct scenario *scenarios;
    uint32_t count;
    uint32_t first;
    struct timetable *timetable;
};

static void work(void *context)
{
    const struct worker *worker = context;
    for (uint32_t i = worker->first; i < worker->count; i += REPLAY_THREADS)
        replay(worker->plan, &worker->scenarios[i], worker->timetable);
}

void replay_all(const struct plan *plan, struct scenario *scenarios, uint32_t count,
                struct timetable timetables[REPLAY_THREADS])
{
    struct worker own = {plan, scenarios, count, 0, &timetables[0]};
    struct worker other = {plan, scenarios, count, 1, &timetables[1]};
    parallel_run((struct job){work, &own}, (struct job){work, &other});
}
