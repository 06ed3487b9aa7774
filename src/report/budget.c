/* Adds up each cause over the calls that count, and compares it with its budget. */
#include "report/budget.h"

#include "base/clock.h"
#include "base/memory.h"
#include "findings/step_waits.h"
#include "report/whole_run.h"

/* Each finding's time in the calls that count, and on the queues. */
struct spending {
    int64_t host;
    int64_t device;
};

/* A wait for a queue that stands still is the same time as the queue's loss. So it counts with the
 * finding that caused it, and the larger of the two stands for both. */
static void move_waits_to_losses(const struct analysis *analysis, struct spending *spent)
{
    for (uint32_t i = 0; i < analysis_finding_count(analysis); i++) {
        const struct finding *finding = &analysis->findings->list.items[i];
        uint32_t culprit = finding->caused_by;
        if (culprit == NONE || analysis->findings->list.items[culprit].cause != finding->cause ||
            !spent[culprit].device)
            continue;
        int64_t moved = spent[i].host;
        spent[i].host = 0;
        add_time(&spent[culprit].host, moved);
    }
}

static void add_up(const struct analysis *analysis, struct spending *spent)
{
    for (uint32_t i = 0; i < analysis_finding_count(analysis); i++) {
        const struct finding *finding = &analysis->findings->list.items[i];
        spent[i] = (struct spending){finding->ns, finding->device_ns};
    }
    move_waits_to_losses(analysis, spent);
}

static bool has_call(const struct model *model, enum api_kind kind, unsigned traits)
{
    ARRAY_EACH (call, &model->calls) {
        const struct api *api = call_api(model, call);
        if (api->kind == kind && (api->traits & traits) == traits)
            return true;
    }
    return false;
}

/* What it takes to see all of a cause's time. */
static unsigned evidence_for(const struct model *model, enum cause cause)
{
    const unsigned timed = EVIDENCE_CALLS | EVIDENCE_DEVICE_TIMES;
    switch (cause) {
    case CAUSE_PINNING:
    case CAUSE_INIT:
    case CAUSE_DRIVER_LOCK:
    case CAUSE_CALL_COST:
    case CAUSE_TRACER:
        return EVIDENCE_CALLS;
    case CAUSE_MODULE_LOAD:
        return EVIDENCE_CALLS | EVIDENCE_LABELS;
    case CAUSE_ALLOCATION: /* a pool is trimmed in a wait, after the work has ended */
        return has_call(model, API_FREE_ASYNC, 0) ? timed : EVIDENCE_CALLS;
    case CAUSE_COMPILE: /* an OpenCL driver may compile between a launch and its start */
        return has_call(model, API_LAUNCH, API_OPENCL) ? timed : EVIDENCE_CALLS | EVIDENCE_LABELS;
    case CAUSE_PAGE_FAULT:
    case CAUSE_DESCHEDULED:
        return timed | EVIDENCE_COUNTERS;
    default:
        return timed;
    }
}

/* Every kind of budget is judged here. More evidence could only add to what was spent, so a budget
 * that is exceeded needs no more. */
static struct budget_verdict judge(const struct model *model, const struct budgets *budgets,
                                   const char *name, bool exceeded, unsigned needed)
{
    if (exceeded)
        return (struct budget_verdict){BUDGET_EXCEEDED, name, NULL};
    const char *why = budgets->allow_incomplete ? NULL : model_shortfall(model, needed);
    return (struct budget_verdict){why ? BUDGET_UNDECIDED : BUDGET_MET, name, why};
}

static void print_verdict(struct terminal *terminal, struct budget_verdict verdict,
                          const char *spent, const char *limit)
{
    static const char *const marks[] = {
        [BUDGET_MET] = "ok", [BUDGET_UNDECIDED] = "?", [BUDGET_EXCEEDED] = "over"};
    terminal_line(terminal, 0, 0, verdict.result == BUDGET_MET ? STYLE_PLAIN : STYLE_WARNING,
                  "%-4s  %-13s  %s of %s", marks[verdict.result], verdict.budget, spent, limit);
}

/* What was spent on a cause, and where most of it went. */
struct bill {
    int64_t ns;
    int64_t largest_ns;
    const char *api;
    struct phrase site;
};

static void charge_findings(struct bill *bill, const struct analysis *analysis,
                            const struct spending *spent, enum cause cause)
{
    const struct model *model = analysis->model;
    for (uint32_t i = 0; i < analysis_finding_count(analysis); i++) {
        const struct finding *finding = &analysis->findings->list.items[i];
        int64_t cost = finding->cause == cause ? time_max(spent[i].host, spent[i].device) : 0;
        add_time(&bill->ns, cost);
        if (cost > bill->largest_ns)
            *bill = (struct bill){bill->ns, cost,
                                  model_text(model, model->apis.items[finding->api].name),
                                  site_words(model, finding->site)};
    }
}

/* A filter can't place the stalls between windows. */
static void charge_stalls(struct bill *bill, const struct analysis *analysis, enum cause cause)
{
    ARRAY_EACH (stall, &analysis->stalls) {
        int64_t cost = analysis->course->counted ? 0 : stall_ns_outside(stall, cause);
        add_time(&bill->ns, cost);
        if (cost > bill->largest_ns)
            *bill = (struct bill){
                bill->ns, cost,
                model_text(stall->model, call_api(stall->model, stall_call(stall))->name),
                stall_place(stall)};
    }
}

static struct budget_verdict check_cause(struct terminal *terminal, const struct analysis *analysis,
                                         const struct budgets *budgets,
                                         const struct spending *spent, enum cause cause)
{
    const struct model *model = analysis->model;
    int64_t limit = budgets->limits[cause];
    struct bill bill = {.ns = 0};
    charge_findings(&bill, analysis, spent, cause);
    charge_stalls(&bill, analysis, cause);
    struct budget_verdict verdict =
        judge(model, budgets, cause_name(cause), bill.ns > limit, evidence_for(model, cause));
    print_verdict(terminal, verdict, units_time(bill.ns).text, units_time(limit).text);
    if (bill.ns > limit)
        terminal_line(terminal, 6, 0, STYLE_PLAIN, "%s of it in %s%s%s",
                      units_time(bill.largest_ns).text, bill.api, bill.site.text[0] ? "    " : "",
                      bill.site.text);
    return verdict;
}

static struct budget_verdict worse(struct budget_verdict so_far, struct budget_verdict next)
{
    return next.result > so_far.result ? next : so_far;
}

static struct budget_verdict check_step_figure(struct terminal *terminal, const struct model *model,
                                               const struct budgets *budgets, const char *name,
                                               bool exceeded, struct quantity spent,
                                               struct quantity limit)
{
    struct budget_verdict verdict =
        judge(model, budgets, name, exceeded, EVIDENCE_CALLS | EVIDENCE_DEVICE_TIMES);
    print_verdict(terminal, verdict, spent.text, limit.text);
    return verdict;
}

static struct quantity percent_words(double percent)
{
    struct quantity words;
    snprintf(words.text, sizeof words.text, "%.3g%%", percent);
    return words;
}

static struct budget_verdict check_steps(struct terminal *terminal, const struct analysis *analysis,
                                         const struct budgets *budgets)
{
    const struct model *model = analysis->model;
    struct budget_verdict verdict = {.result = BUDGET_MET};
    if (!budgets->has_waits && !budgets->has_step && !budgets->has_idle)
        return verdict;
    if (!analysis->course->steady.steps.count)
        return (struct budget_verdict){.result = BUDGET_NO_STEPS};
    if (budgets->has_waits) {
        struct step_waits waits = step_waits(analysis->findings);
        verdict = check_step_figure(terminal, model, budgets, "waits a step",
                                    waits.count > budgets->waits, units_count(waits.count),
                                    units_count(budgets->waits));
        if (verdict.result == BUDGET_EXCEEDED)
            terminal_line(
                terminal, 6, 0, STYLE_PLAIN, "the longest is %s    %s",
                model_text(model, call_api(model, &model->calls.items[waits.longest])->name),
                site_words(model, call_site(model, &model->calls.items[waits.longest])).text);
    }
    int64_t step_ns = analysis->savings.pace.step_ns;
    if (budgets->has_step)
        verdict = worse(verdict, check_step_figure(terminal, model, budgets, "step time",
                                                   step_ns > budgets->step_ns, units_time(step_ns),
                                                   units_time(budgets->step_ns)));
    if (!budgets->has_idle)
        return verdict;
    double idle = 0;
    ARRAY_EACH (slice, &analysis->words.make_up)
        idle += slice->activity < IDLE_REASON_COUNT ? (double)slice->ns : 0;
    if (!analysis->words.make_up_ns)
        return worse(verdict, (struct budget_verdict){BUDGET_UNDECIDED, "idle time",
                                                      "It has no times of device work."});
    idle = 100 * idle / (double)analysis->words.make_up_ns;
    /* Work whose records are missing looks like idleness, so they can't show it exceeded either. */
    bool complete = budgets->allow_incomplete || !model_shortfall(model, EVIDENCE_DEVICE_TIMES);
    return worse(verdict,
                 check_step_figure(terminal, model, budgets, "idle time",
                                   complete && idle > budgets->idle_percent, percent_words(idle),
                                   percent_words(budgets->idle_percent)));
}

static struct budget_verdict print_budgets(struct terminal *terminal,
                                           const struct analysis *analysis,
                                           const struct budgets *budgets,
                                           const struct spending *spent)
{
    struct budget_verdict verdict = {.result = BUDGET_MET};
    ARRAY_EACH (warning, &analysis->words.warnings)
        terminal_line(terminal, 0, 3, STYLE_WARNING, "Warning: %s",
                      analysis_text(analysis, *warning));
    if (model_has_backlog(analysis->model))
        terminal_line(terminal, 0, 3, STYLE_WARNING, "Warning: %s",
                      analysis_text(analysis, analysis->words.calls));
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        if (budgets->has_limit[cause])
            verdict = worse(verdict, check_cause(terminal, analysis, budgets, spent, cause));
    }
    return worse(verdict, check_steps(terminal, analysis, budgets));
}

struct budget_verdict report_budgets(struct terminal *terminal, const struct analysis *analysis,
                                     const struct budgets *budgets)
{
    const char *why = model_shortfall(analysis->model, EVIDENCE_CALLS);
    if (!analysis->findings->shares.count && (!analysis->stalls.count || analysis->course->counted))
        return (struct budget_verdict){.result = BUDGET_NO_CALLS, .why = why};
    struct spending *spent = memory_zeroed(analysis_finding_count(analysis), sizeof *spent);
    add_up(analysis, spent);
    struct budget_verdict verdict = print_budgets(terminal, analysis, budgets, spent);
    free(spent);
    return verdict;
}
