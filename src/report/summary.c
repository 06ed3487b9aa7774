/* Which findings the text report and the page give room to. */
#include "base/clock.h"
#include "report/report.h"

enum {
    /* A finding with a smaller share of the time in calls, and no saving, is left out. */
    SMALLEST_PERCENT = 1,
    /* A finding gets room of its own from this share of the time in calls. */
    MAJOR_PERCENT = 10,
};

static const int64_t SLOW_CALL = MILLISECOND;
static const int64_t LONG_START_UP_CALL = 50 * MILLISECOND;

/* A wait that nothing explains is shown only if it is more than the scheduler's doing. */
static const int64_t LONGEST_HICCUP = 5 * MILLISECOND;

struct phrase worth_words(const struct analysis *analysis, const struct finding *finding)
{
    const struct finding_outcome *outcome = outcome_of(analysis, finding);
    struct phrase words = {""};
    if (finding->unfinished)
        return (struct phrase){"unfinished"};
    if (offer_of(analysis, finding))
        snprintf(words.text, sizeof words.text, "change %u %s", outcome->offer + 1,
                 analysis_text(analysis, analysis->words.offers[outcome->offer].saving));
    else if (outcome->offer != NONE)
        snprintf(words.text, sizeof words.text, "goes with change %u", outcome->offer + 1);
    else if (finding->caused_by != NONE)
        snprintf(words.text, sizeof words.text, "caused by finding %u",
                 analysis->savings.outcomes[finding->caused_by].id + 1);
    else if (finding->cause == CAUSE_DEVICE_WORK)
        return (struct phrase){"the device was busy"};
    return words;
}

bool finding_saves(const struct analysis *analysis, const struct finding *finding)
{
    return offer_of(analysis, finding) &&
           analysis->words.offers[outcome_of(analysis, finding)->offer].worthwhile;
}

bool deserves_room(const struct analysis *analysis, const struct finding *finding)
{
    if (finding->caused_by != NONE || outcome_of(analysis, finding)->same_fix != NONE ||
        finding->cause == CAUSE_TRACER)
        return false;
    return finding_saves(analysis, finding) ||
           finding_time(finding) >= analysis->findings->api_ns / 100 * SMALLEST_PERCENT;
}

uint32_t most_pressing(const struct analysis *analysis)
{
    uint32_t best = NONE;
    for (uint32_t id = 0; id < analysis_finding_count(analysis); id++) {
        const struct finding *finding = analysis_ranked(analysis, id);
        const struct finding *rival = best == NONE ? NULL : analysis_ranked(analysis, best);
        if (!finding->unfinished &&
            (!deserves_room(analysis, finding) || finding->cause == CAUSE_INIT))
            continue;
        if (!rival || (finding->unfinished && !rival->unfinished) ||
            (!finding->unfinished == !rival->unfinished &&
             finding_time(finding) > finding_time(rival)))
            best = id;
    }
    return best;
}

/* Start-up is a detail, unless a change in the steady part is about it, or there is little else. */
static const struct finding *pressing_start_up(const struct analysis *analysis,
                                               const struct finding *waiting)
{
    const struct finding *longest = NULL;
    ARRAY_EACH (finding, &analysis->findings->list) {
        if (finding->cause == CAUSE_INIT && (!longest || finding->ns > longest->ns))
            longest = finding;
    }
    if (!longest || longest->ns < analysis->findings->api_ns / 2)
        return NULL;
    uint32_t offer = outcome_of(analysis, longest)->offer;
    bool again = offer != NONE && analysis->savings.offers.items[offer].remedy->steady;
    bool little_else =
        !analysis->course->steady.steps.count && (!waiting || waiting->ns < SLOW_CALL);
    return again || little_else ? longest : NULL;
}

/* Its share of the steady part, or for one outside that, of the run. */
static double weight_of(const struct analysis *analysis, const struct finding *finding)
{
    const struct course *course = analysis->course;
    int64_t whole = course_is_steady(course, finding->typical) ? span_ns(course->steady.span)
                                                               : analysis->model->wall_ns;
    return (double)finding_time(finding) / (double)time_max(whole, 1);
}

static bool is_slow(const struct finding *finding)
{
    return finding->device_ns || finding->ns / finding->count >= SLOW_CALL;
}

static bool is_major(const struct analysis *analysis, const struct finding *finding)
{
    return finding_time(finding) >= analysis->findings->api_ns / 100 * MAJOR_PERCENT ||
           (course_is_steady(analysis->course, finding->typical) && is_slow(finding) &&
            100 * weight_of(analysis, finding) >= WORTHWHILE_PERCENT);
}

bool has_a_story(const struct analysis *analysis, const struct finding *finding)
{
    if (finding->cause == CAUSE_CALL_COST || finding->cause == CAUSE_DEVICE_WORK ||
        finding->cause == CAUSE_INIT || !deserves_room(analysis, finding) ||
        !is_major(analysis, finding))
        return false;
    /* The line about start-up sums up its short calls. */
    const struct steady *steady = &analysis->course->steady;
    if (steady->steps.count && finding->typical < steady->first_call)
        return finding_time(finding) / finding->count >= LONG_START_UP_CALL;
    /* What is released after the last step is released where it should be. */
    if (steady->steps.count && finding->typical >= steady->end_call &&
        finding->by_detail[DETAIL_RELEASE] > finding->ns / 2)
        return false;
    return outcome_of(analysis, finding)->offer == NONE || is_slow(finding);
}

const struct finding *pressing_finding(const struct analysis *analysis,
                                       const struct finding *waiting)
{
    uint32_t id = most_pressing(analysis);
    if (id != NONE && analysis_ranked(analysis, id)->unfinished)
        return analysis_ranked(analysis, id);
    const struct finding *longest = NULL;
    ARRAY_EACH (finding, &analysis->findings->list) {
        if (finding != waiting && finding->cause != CAUSE_QUEUE_FULL &&
            has_a_story(analysis, finding) &&
            (!longest || weight_of(analysis, finding) > weight_of(analysis, longest)))
            longest = finding;
    }
    const struct finding *start_up = pressing_start_up(analysis, waiting);
    return longest && !(start_up && start_up->again_ns > finding_time(longest)) ? longest
                                                                                : start_up;
}

static bool is_waiting(const struct analysis *analysis, const struct share *share)
{
    const struct finding *finding = share_finding(analysis->findings, share);
    if (finding->cause == CAUSE_INIT || finding->cause == CAUSE_TRACER ||
        (finding->cause == CAUSE_UNEXPLAINED && share->ns < LONGEST_HICCUP))
        return false;
    return call_blocks(analysis->model, &analysis->model->calls.items[share->call]) ||
           finding->cause == CAUSE_HIDDEN_SYNC || finding->cause == CAUSE_QUEUE_FULL ||
           finding->cause == CAUSE_DRIVER_LOCK ||
           finding->by_detail[DETAIL_WAITING] > finding->ns / 2;
}

/* One call's waiting, and its largest share of that. */
struct waiting {
    const struct share *largest;
    int64_t ns;
};

/* A wait that found its work done cost only what any call does, so it counts for next to nothing.
 */
static struct waiting waiting_of(const struct analysis *analysis, const struct share *first,
                                 const struct share *end)
{
    struct waiting waiting = {0};
    int64_t most = 0;
    for (const struct share *share = first; share < end; share++) {
        bool idle = share_finding(analysis->findings, share)->cause == CAUSE_CALL_COST;
        int64_t ns = idle ? 1 : share->ns;
        if (!is_waiting(analysis, share))
            continue;
        add_time(&waiting.ns, ns);
        waiting.largest = ns > most ? share : waiting.largest;
        most = time_max(most, ns);
    }
    return waiting;
}

const struct share *longest_wait(const struct analysis *analysis)
{
    const struct share *last = analysis->findings->shares.items + analysis->findings->shares.count;
    struct waiting longest = {0};
    for (const struct share *first = analysis->findings->shares.items, *end = first; first < last;
         first = end) {
        int64_t ns = 0;
        for (; end < last && end->call == first->call; end++)
            add_time(&ns, end->ns);
        struct waiting waiting = ns > longest.ns ? waiting_of(analysis, first, end) : longest;
        longest = waiting.ns > longest.ns ? waiting : longest;
    }
    return longest.largest;
}
