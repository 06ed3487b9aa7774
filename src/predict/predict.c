/* Replays the run once for each fix that could matter, and once for all of them. */
#include "predict/predict.h"

#include <stdio.h>

#include "base/memory.h"
#include "explain/evidence.h"
#include "predict/plan.h"

enum {
    /* A replay takes about 20 ns for each call and operation. Bounding their total keeps a
     * report's time linear. The findings left over get a bound instead of an estimate. */
    REPLAYED_ITEMS = 60 * 1000 * 1000,
    FEWEST_REPLAYS = 3,
    MOST_REPLAYS = 200,
    /* Two estimates that differ by less than one part in this many of the run are the same. */
    SAME_WITHIN_ONE_IN = 50,
    /* A smaller saving is within the replay's own error, and counts as none. */
    RESOLUTION_ONE_IN = 500,
};

struct predictor {
    struct plan *plan;
    struct analysis *analysis;
    int64_t baselines[2]; /* by whether the guessed links between threads are followed */
    struct timetable timetables[TRIAL_THREADS];
};

/* Unless `traced_ns` is NULL, the run is also replayed with the recording's overhead. */
static struct predictor predictor_create(struct analysis *analysis, int64_t *traced_ns)
{
    struct predictor predictor = {.plan = plan_create(analysis), .analysis = analysis};
    struct trial unchanged[] = {{.traced = false}, {.traced = true}};
    run_trials(predictor.plan, unchanged, traced_ns ? 2 : 1, predictor.timetables);
    predictor.baselines[0] = unchanged[0].lengths[0];
    predictor.baselines[1] = unchanged[0].lengths[1];
    if (traced_ns)
        *traced_ns = unchanged[1].lengths[0];
    return predictor;
}

static void predictor_free(struct predictor *predictor)
{
    for (size_t i = 0; i < TRIAL_THREADS; i++)
        timetable_free(&predictor->timetables[i]);
    plan_free(predictor->plan);
}

static struct trial trial_create(const struct analysis *analysis)
{
    return (struct trial){.fixed = memory_zeroed(analysis->findings.count, sizeof(bool))};
}

static int64_t resolved(const struct predictor *predictor, int64_t ns)
{
    return ns > predictor->analysis->active_ns / RESOLUTION_ONE_IN ? ns : 0;
}

static struct saving between(const struct predictor *predictor, int64_t one, int64_t other)
{
    int64_t most = time_max(one, other);
    int64_t least = time_min(one, other);
    bool agree = most - least <= predictor->baselines[0] / SAME_WITHIN_ONE_IN;
    return (struct saving){agree ? SAVING_ESTIMATE : SAVING_AT_MOST, most, least};
}

static struct saving saving_of(const struct predictor *predictor, const struct trial *trial)
{
    return between(predictor, resolved(predictor, predictor->baselines[0] - trial->lengths[0]),
                   resolved(predictor, predictor->baselines[1] - trial->lengths[1]));
}

static uint32_t leader_of(const struct analysis *analysis, uint32_t finding)
{
    uint32_t leader = analysis->findings.items[finding].same_fix;
    return leader == NONE ? finding : leader;
}

static void assume(struct analysis *analysis, struct finding *finding, const char *base,
                   const char *more)
{
    char text[1024];
    snprintf(text, sizeof text, "%s%s", base ? base : "", more);
    finding->assumption = strings_intern(&analysis->strings, text);
}

static void predict_one(struct predictor *predictor, uint32_t index, const struct trial *trial)
{
    struct analysis *analysis = predictor->analysis;
    struct finding *finding = &analysis->findings.items[index];
    const struct fix *fix = &predictor->plan->fixes[index];
    finding->saving = saving_of(predictor, trial);
    bool unsure = finding->saving.kind == SAVING_AT_MOST;
    assume(analysis, finding, fix->assumption,
           unsure ? " Threads seem to wait outside the API, so this is a bound." : "");
    if (fix->kind == SAVING_AT_MOST && finding->saving.ns)
        finding->saving = (struct saving){SAVING_AT_MOST, finding->saving.ns, 0};
}

/* What holds before any replay: nothing saved, or at most what the fix touches. */
static void bound_one(struct predictor *predictor, uint32_t index)
{
    struct analysis *analysis = predictor->analysis;
    struct finding *finding = &analysis->findings.items[index];
    const struct fix *fix = &predictor->plan->fixes[index];
    if (finding->same_fix != NONE || finding->caused_by != NONE) {
        finding->saving = (struct saving){SAVING_ESTIMATE, 0, 0};
        assume(analysis, finding,
               "The saving is counted once, on the finding whose fix removes this too.", "");
        return;
    }
    bool bound = fix->kind != SAVING_UNKNOWN && resolved(predictor, fix->potential);
    finding->saving.kind = bound                         ? SAVING_AT_MOST
                           : fix->kind == SAVING_UNKNOWN ? SAVING_UNKNOWN
                                                         : SAVING_ESTIMATE;
    finding->saving.ns = bound ? time_min(fix->potential, predictor->baselines[0]) : 0;
    assume(analysis, finding, fix->assumption,
           bound ? " It was not replayed: the bound is all the time that the fix touches." : "");
}

static void add_up_groups(struct predictor *predictor)
{
    struct analysis *analysis = predictor->analysis;
    struct fix *fixes = predictor->plan->fixes;
    for (uint32_t i = 0; i < analysis->findings.count; i++) {
        const struct finding *finding = &analysis->findings.items[i];
        if (finding->same_fix == NONE)
            continue;
        add_time(&fixes[finding->same_fix].potential, fixes[i].potential);
        note_shared_fix(analysis, finding);
    }
}

static void predict_each(struct predictor *predictor)
{
    struct analysis *analysis = predictor->analysis;
    const struct model *model = analysis->model;
    for (uint32_t i = 0; i < analysis->findings.count; i++)
        bound_one(predictor, i);
    analysis_rank(analysis);
    int64_t items = (int64_t)model->calls.count + model->ops.count + analysis->findings.count + 1;
    int64_t replays = time_clamp(REPLAYED_ITEMS / items, FEWEST_REPLAYS, MOST_REPLAYS);
    struct trial trials[MOST_REPLAYS];
    uint32_t count = 0;
    /* Those that can save anything rank first. */
    for (; count < analysis->findings.count && count < replays &&
           analysis_ranked(analysis, count)->saving.ns;
         count++) {
        trials[count] = trial_create(analysis);
        for (uint32_t i = 0; i < analysis->findings.count; i++)
            trials[count].fixed[i] = leader_of(analysis, i) == analysis->ranking[count];
    }
    run_trials(predictor->plan, trials, count, predictor->timetables);
    for (uint32_t id = 0; id < count; id++) {
        predict_one(predictor, analysis->ranking[id], &trials[id]);
        free(trials[id].fixed);
    }
}

/* Fixes that only have a bound widen the range, and the others set its lower end. */
static struct saving saving_together(struct predictor *predictor, const bool *chosen)
{
    const struct analysis *analysis = predictor->analysis;
    struct trial trials[] = {trial_create(analysis), trial_create(analysis)};
    for (uint32_t i = 0; i < analysis->findings.count; i++) {
        uint32_t leader = leader_of(analysis, i);
        enum saving_kind kind = predictor->plan->fixes[leader].kind;
        bool wanted = !chosen || chosen[leader];
        trials[0].fixed[i] = wanted && kind == SAVING_ESTIMATE;
        trials[1].fixed[i] = wanted && (kind == SAVING_ESTIMATE || kind == SAVING_AT_MOST);
    }
    run_trials(predictor->plan, trials, COUNT_OF(trials), predictor->timetables);
    struct saving savings[] = {saving_of(predictor, &trials[0]), saving_of(predictor, &trials[1])};
    free(trials[0].fixed);
    free(trials[1].fixed);
    return between(predictor, savings[0].at_least_ns, time_max(savings[0].ns, savings[1].ns));
}

void predict_savings(struct analysis *analysis)
{
    struct predictor predictor = predictor_create(analysis, &analysis->replayed_ns);
    /* The replay's own error cancels in the difference. */
    analysis->untraced_ns =
        time_max(0, analysis->model->wall_ns - (analysis->replayed_ns - predictor.baselines[0]));
    add_up_groups(&predictor);
    predict_each(&predictor);
    analysis->saving = saving_together(&predictor, NULL);
    predictor_free(&predictor);
    analysis_rank(analysis);
}

struct saving predict_together(struct analysis *analysis, const bool *fixed)
{
    struct predictor predictor = predictor_create(analysis, NULL);
    struct saving saving = saving_together(&predictor, fixed);
    predictor_free(&predictor);
    return saving;
}
