/* Replays the run for each remedy that could matter, and once for all of them. */
#include "base/memory.h"
#include "remedies/automatic.h"
#include "savings/parts.h"

enum {
    /* A replay takes about 20 ns for each call and operation. In a run of more than this many, a
     * remedy is replayed only in its likely outlook, and only if it touches 1% of the run. */
    MANY_ITEMS = 4 * 1000 * 1000,
    LONG_RUN_RESOLUTION_ONE_IN = 100,
    FEWEST_EXCERPT_CALLS = 1000 * 1000,
    /* A smaller saving is within the replay's own error, and counts as none. */
    RESOLUTION_ONE_IN = 200,
    /* A remedy that saves this much by itself comes before one that it stands in the way of. */
    ENABLER_PERCENT = 10,
    /* A remedy that yields does so to one that saves this share of its own saving. */
    SUPERSEDING_PERCENT = 55,
    /* A low figure under this share of the estimate is worth a word of explanation. */
    DOUBTFUL_PERCENT = 70,
};

/* A real saving varies from run to run, and a real change never does just what its edit does. The
 * range is widened by these factors: docs/benchmarks/prediction.md says how often it then holds. */
struct margins {
    double low;
    double high;
};

/* A change mostly removes more of the host's work than calls and samples show. */
static const struct margins USUAL_MARGINS = {0.78, 1.5};
/* The driver's time to get and return memory differs by a third between runs of one program. */
static const struct margins ALLOCATING_MARGINS = {0.62, 1.7};

struct predictor {
    const struct plan *plan;
    struct timetable timetables[REPLAY_THREADS];
    struct scenario baselines[2]; /* by whether the guessed links between lanes are followed */
    bool is_long;
};

static struct predictor predictor_create(const struct findings *findings, struct scenario *traced)
{
    const struct model *model = findings->model;
    struct plan *plan = plan_create(findings);
    struct predictor predictor = {
        .plan = plan, .is_long = (uint64_t)model->calls.count + model->ops.count > MANY_ITEMS};
    if (predictor.is_long)
        plan->excerpt = excerpt_create(findings->course, FEWEST_EXCERPT_CALLS);
    uint32_t steps = findings->course->steady.steps.count;
    /* A thread that seems to wait for another also waits for what recording costs that one. */
    struct scenario unchanged[3] = {
        {.follow_guesses = true,
         .step_ends = traced ? memory_zeroed(steps, sizeof(int64_t)) : NULL}};
    uint32_t count = 1;
    if (traced)
        unchanged[count++] = (struct scenario){.traced = true,
                                               .follow_guesses = true,
                                               .step_ends = memory_zeroed(steps, sizeof(int64_t))};
    if (predictor.plan->has_guesses)
        unchanged[count++] = (struct scenario){.follow_guesses = false};
    replay_all(predictor.plan, unchanged, count, predictor.timetables);
    predictor.baselines[true] = unchanged[0];
    predictor.baselines[false] = unchanged[predictor.plan->has_guesses ? count - 1 : 0];
    if (traced)
        *traced = unchanged[1];
    return predictor;
}

static void predictor_free(struct predictor *predictor)
{
    for (size_t i = 0; i < REPLAY_THREADS; i++)
        timetable_free(&predictor->timetables[i]);
    plan_free((struct plan *)predictor->plan);
}

/* What a scenario saves over the whole run, and in the steady part. */
struct gain {
    int64_t run_ns;
    int64_t steady_ns;
};

/* A host that leaves its loop with the queue full shuts down while the device works. If it got
 * further ahead, more of that would overlap, but no step would gain. */
static bool ends_with_steady_part(const struct plan *plan, const struct scenario *scenario)
{
    const struct steady *steady = &plan->course->steady;
    bool ends = (plan->fills_queue || model_has_backlog(plan->model)) && steady->steps.count &&
                plan->model->calls.items[steady->end_call - 1].span.end + steady->step_ns <
                    steady->span.end;
    for (uint32_t i = 0; i < scenario->remedy_count; i++)
        ends &= scenario->remedies[i]->steady;
    return ends;
}

static struct gain gain_of(const struct predictor *predictor, const struct scenario *scenario)
{
    const struct scenario *baseline = &predictor->baselines[scenario->follow_guesses];
    int64_t run_ns = time_max(0, baseline->run_ns - scenario->run_ns);
    if (ends_with_steady_part(predictor->plan, scenario))
        run_ns =
            time_clamp(scenario_steady_end(baseline) - scenario_steady_end(scenario), 0, run_ns);
    return (struct gain){run_ns, time_clamp(baseline->steady_ns - scenario->steady_ns, 0, run_ns)};
}

static struct saving widen(const struct remedy *remedy, int64_t low, int64_t likely, int64_t high,
                           int64_t most)
{
    struct margins margins =
        remedy->form->causes & CAUSE_BIT(CAUSE_ALLOCATION) ? ALLOCATING_MARGINS : USUAL_MARGINS;
    low = low < likely / 100 ? 0 : low;
    double widest = (double)time_max(high, likely) * margins.high;
    return (struct saving){likely, (int64_t)((double)time_min(low, likely) * margins.low),
                           time_max(likely, widest < (double)most ? (int64_t)widest : most)};
}

/* Lanes may or may not wait for each other where it looks as if they do, so both are replayed. */
static struct offer price(struct predictor *predictor, const struct remedy *const *remedies,
                          uint32_t count, bool with_range)
{
    const struct plan *plan = predictor->plan;
    struct scenario likely[2] = {{remedies, count, .outlook = OUTLOOK_LIKELY},
                                 {remedies, count, OUTLOOK_LIKELY, .follow_guesses = true}};
    likely[0].baseline = &predictor->baselines[false];
    likely[1].baseline = &predictor->baselines[true];
    replay_all(plan, likely, 1U + plan->has_guesses, predictor->timetables);
    struct gain both[] = {gain_of(predictor, &likely[0]),
                          gain_of(predictor, &likely[plan->has_guesses])};
    bool follow = both[1].run_ns > both[0].run_ns;
    struct gain best = both[follow];
    struct gain low = best;
    struct gain high = best;
    bool varies = plan->may_overlap;
    for (uint32_t i = 0; i < count; i++)
        varies |= remedies[i]->has_outlooks;
    if (varies && with_range && (!predictor->is_long || !best.run_ns)) {
        struct scenario ends[] = {{remedies, count, OUTLOOK_LOW, .follow_guesses = follow},
                                  {remedies, count, OUTLOOK_HIGH, .follow_guesses = follow}};
        ends[0].baseline = ends[1].baseline = &predictor->baselines[follow];
        replay_all(plan, ends, COUNT_OF(ends), predictor->timetables);
        low = gain_of(predictor, &ends[0]);
        high = gain_of(predictor, &ends[1]);
    }
    int64_t doubtful = best.run_ns / 100 * DOUBTFUL_PERCENT;
    struct offer offer = {.remedy = remedies[count - 1],
                          .enables = NONE,
                          .follows = NONE,
                          .lacks_shapes = plan->lacks_shapes && plan->may_overlap &&
                                          !remedies[0]->has_outlooks && low.run_ns < doubtful,
                          .has_guesses = both[!follow].run_ns < doubtful};
    low = both[!follow].run_ns < low.run_ns ? both[!follow] : low;
    const struct scenario *baseline = &predictor->baselines[follow];
    int64_t outside = time_max(high.run_ns - high.steady_ns, best.run_ns - best.steady_ns);
    offer.in_steady = widen(offer.remedy, low.steady_ns, best.steady_ns, high.steady_ns,
                            (baseline->steady_ns + high.steady_ns) / 2);
    offer.saving =
        widen(offer.remedy, low.run_ns, best.run_ns, high.run_ns,
              offer.remedy->steady && outside < best.steady_ns ? baseline->steady_ns + outside
                                                               : baseline->run_ns);
    return offer;
}

/* The least that is worth listing. */
static int64_t resolution(const struct predictor *predictor, const struct remedy *remedy)
{
    const struct scenario *baseline = &predictor->baselines[0];
    int64_t run_ns = baseline->run_ns + remedy->beyond_windows_ns;
    return (remedy->steady ? baseline->steady_ns : run_ns) /
           (predictor->is_long ? LONG_RUN_RESOLUTION_ONE_IN : RESOLUTION_ONE_IN);
}

static struct saving saving_less(const struct remedy *remedy, struct saving joint,
                                 struct saving first)
{
    int64_t ns = time_max(0, joint.ns - first.ns);
    return widen(remedy, ns, ns, ns, time_max(ns, joint.high_ns - first.low_ns));
}

/* A remedy that another stands in the way of is priced on top of that one. Gives whether it is. */
static bool price_on_top(struct predictor *predictor, struct offer *offers, uint32_t index)
{
    const struct remedy *remedy = offers[index].remedy;
    struct offer *first = &offers[remedy->needs];
    if (first->is_superseded || first->remedy->is_blocked)
        return false;
    if (!remedy->is_blocked &&
        first->in_steady.ns < predictor->baselines[0].steady_ns / 100 * ENABLER_PERCENT)
        return false;
    struct offer joint =
        price(predictor, (const struct remedy *[]){first->remedy, remedy}, 2, false);
    offers[index].saving = saving_less(remedy, joint.saving, first->saving);
    offers[index].in_steady = saving_less(remedy, joint.in_steady, first->in_steady);
    offers[index].follows = remedy->needs;
    first->is_needed = offers[index].saving.ns > resolution(predictor, remedy);
    if (first->is_needed && offers[index].saving.ns > first->saving.ns) {
        first->enables = index;
        first->joint_ns = joint.saving.ns;
    }
    return true;
}

static void price_alone(struct predictor *predictor, struct offer *offer)
{
    const struct remedy *remedy = offer->remedy;
    if (remedy->is_blocked)
        return;
    *offer = price(predictor, &remedy, 1, true);
    /* Only the high figure is known where the evidence has holes. */
    if (!offer->saving.ns && offer->saving.high_ns > resolution(predictor, remedy) &&
        remedy->has_only_bound) {
        offer->is_bound = true;
        offer->saving.ns = offer->saving.high_ns / 2;
        offer->in_steady.ns = offer->in_steady.high_ns / 2;
    }
}

/* Whether another remedy saves about as much, and leaves this one little to add. */
static bool is_superseded(struct predictor *predictor, const struct offer *offers, uint32_t count,
                          const struct offer *offer)
{
    if (!offer->remedy->form->yields || offer->saving.ns <= resolution(predictor, offer->remedy))
        return false;
    for (const struct offer *other = offers; other < offers + count; other++) {
        if (other->remedy->form->yields || !other->remedy->steady || other->is_bound ||
            other->saving.ns < offer->saving.ns / 100 * SUPERSEDING_PERCENT)
            continue;
        const struct remedy *both[] = {other->remedy, offer->remedy};
        if (price(predictor, both, 2, false).saving.ns - other->saving.ns < offer->saving.ns / 2)
            return true;
    }
    return false;
}

static void price_each(struct predictor *predictor, const struct remedies *remedies,
                       struct offer *offers)
{
    uint32_t count = remedies->list.count;
    for (uint32_t i = 0; i < count; i++) {
        const struct remedy *remedy = &remedies->list.items[i];
        offers[i] = (struct offer){.remedy = remedy, .enables = NONE, .follows = NONE};
        if (remedy->potential > resolution(predictor, remedy) && remedy->needs == NONE)
            price_alone(predictor, &offers[i]);
    }
    for (uint32_t i = 0; i < count; i++)
        offers[i].is_superseded = is_superseded(predictor, offers, count, &offers[i]);
    for (uint32_t i = 0; i < count; i++) {
        const struct remedy *remedy = offers[i].remedy;
        if (remedy->needs != NONE && !price_on_top(predictor, offers, i))
            price_alone(predictor, &offers[i]);
    }
}

static void keep_worthwhile(const struct predictor *predictor, struct savings *savings,
                            const struct offer *offers, uint32_t count)
{
    uint32_t *places = indexes_create(count);
    for (uint32_t i = 0; i < count; i++) {
        if (offers[i].is_needed || (!offers[i].is_superseded &&
                                    offers[i].saving.ns > resolution(predictor, offers[i].remedy)))
            places[i] = ARRAY_PUSH(&savings->offers, offers[i]);
    }
    ARRAY_EACH (offer, &savings->offers) {
        offer->enables = offer->enables == NONE ? NONE : places[offer->enables];
        offer->follows = offer->follows == NONE ? NONE : places[offer->follows];
    }
    free(places);
}

static void price_cures(struct predictor *predictor, const struct findings *findings,
                        struct offer *offer)
{
    struct remedy cured = remedy_as_cured(findings, offer->remedy);
    if (cured.call_edits.count || cured.op_edits.count) {
        struct offer priced = price(predictor, &(const struct remedy *){&cured}, 1, true);
        if (priced.saving.ns > resolution(predictor, &cured)) {
            offer->automatic = priced.saving;
            offer->automatic_in_steady = priced.in_steady;
        }
    }
    ARRAY_FREE(&cured.call_edits);
    ARRAY_FREE(&cured.op_edits);
}

static struct saving price_together(struct predictor *predictor, const struct savings *savings,
                                    const bool *chosen)
{
    ARRAY(const struct remedy *) remedies = {0};
    struct saving saving = {0};
    for (uint32_t i = 0; i < savings->offers.count; i++) {
        const struct offer *offer = &savings->offers.items[i];
        if (chosen && !chosen[i])
            continue;
        ARRAY_PUSH(&remedies, offer->remedy);
        saving = offer->saving.ns > saving.ns ? offer->saving : saving;
    }
    if (remedies.count > 1) {
        struct saving joint = price(predictor, remedies.items, remedies.count, false).saving;
        saving = joint.ns > saving.ns ? joint : saving;
    }
    ARRAY_FREE(&remedies);
    return saving;
}

struct savings savings_predict(const struct findings *findings, const struct remedies *remedies)
{
    struct scenario traced;
    struct predictor predictor = predictor_create(findings, &traced);
    /* The replay's own error cancels in the difference. */
    int64_t overhead = traced.run_ns - predictor.baselines[true].run_ns;
    /* Without the time of the calls that were left out, the host would only seem to leave sooner.
     */
    if (model_has_backlog(findings->model) && ends_with_steady_part(predictor.plan, &traced))
        overhead = scenario_steady_end(&traced) - scenario_steady_end(&predictor.baselines[true]);
    struct savings savings = {.replayed_ns = traced.run_ns,
                              .untraced_ns = time_max(0, findings->model->wall_ns - overhead),
                              .pace = find_pace(findings, &traced, &predictor.baselines[true])};
    free(traced.step_ends);
    struct offer *offers = memory_zeroed(remedies->list.count, sizeof *offers);
    price_each(&predictor, remedies, offers);
    keep_worthwhile(&predictor, &savings, offers, remedies->list.count);
    free(offers);
    ARRAY_EACH (offer, &savings.offers)
        price_cures(&predictor, findings, offer);
    savings.together = price_together(&predictor, &savings, NULL);
    predictor_free(&predictor);
    rank_offers(&savings, findings);
    return savings;
}

struct saving savings_together(const struct findings *findings, const struct savings *savings,
                               const bool *chosen)
{
    struct predictor predictor = predictor_create(findings, NULL);
    struct saving saving = price_together(&predictor, savings, chosen);
    predictor_free(&predictor);
    return saving;
}

void savings_free(struct savings *savings)
{
    ARRAY_FREE(&savings->offers);
    free(savings->outcomes);
    free(savings->ranking);
    free(savings->pace.steps_ns);
}
