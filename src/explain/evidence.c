/* Gathers each finding's facts, and writes the evidence that does not depend on its cause. */
#include "explain/evidence.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/memory.h"

enum {
    MANY_CALLS = 1000,
    /* A process is an outlier when it spends this many times the others' median. */
    OUTLIER_PERCENT = 150,
    TYPICAL_SAMPLE = 255,
};
static const int64_t SHORT_CALL = 100 * MICROSECOND;

static string_id __attribute__((format(printf, 2, 0)))
intern_formatted(struct analysis *analysis, const char *format, va_list arguments)
{
    char text[1024];
    vsnprintf(text, sizeof text, format, arguments);
    return strings_intern(&analysis->strings, text);
}

void analysis_warn(struct analysis *analysis, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    ARRAY_PUSH(&analysis->warnings, intern_formatted(analysis, format, arguments));
    va_end(arguments);
}

void note(struct facts *facts, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    string_id text = intern_formatted(facts->analysis, format, arguments);
    ARRAY_PUSH(&facts->finding->evidence, (struct evidence){.text = text});
    va_end(arguments);
}

static int compare_shares(const void *first, const void *second)
{
    const struct share *left = first;
    const struct share *right = second;
    return left->ns != right->ns ? COMPARE(left->ns, right->ns) : COMPARE(left->call, right->call);
}

/* A finding's shares, one for each stretch of its time. */
struct sample {
    ARRAY(struct share) shares;
    int64_t stretch;
    int64_t skipped;
};

static void sample_offer(struct sample *sample, const struct share *share)
{
    add_time(&sample->skipped, share->ns);
    if (sample->skipped > sample->stretch) {
        ARRAY_PUSH(&sample->shares, *share);
        sample->skipped = 0;
    }
}

/* The call at which half of the finding's time has been spent, counting from the shortest. A plain
 * median would pick one of many trivial calls beside a few that matter. */
static uint32_t typical_call(struct sample *sample, const struct finding *finding)
{
    ARRAY_SORT(&sample->shares, compare_shares);
    uint32_t call = finding->typical;
    int64_t passed = 0;
    ARRAY_EACH (share, &sample->shares) {
        if (passed <= finding->ns / 2)
            call = share->call;
        add_time(&passed, time_max(share->ns, sample->stretch));
    }
    return call;
}

/* Time summed by function and by process, for one finding at a time. */
struct sums {
    int64_t *by_api;
    int64_t *by_process;
    index_list apis;
    index_list processes;
};

static void gather_share(struct facts *facts, struct sums *sums, const struct share *share)
{
    const struct call *call = &facts->model->calls.items[share->call];
    uint32_t process = call_process(facts->model, call);
    if (!sums->by_process[process])
        ARRAY_PUSH(&sums->processes, process);
    add_time(&sums->by_process[process], time_max(share->ns, 1));
    if (!sums->by_api[call->api])
        ARRAY_PUSH(&sums->apis, call->api);
    add_time(&sums->by_api[call->api], time_max(share->ns, 1));
    if (sums->by_api[call->api] > sums->by_api[facts->finding->api])
        facts->finding->api = call->api;
    facts->unfinished += (call->flags & CALL_UNFINISHED) != 0;
    facts->again += share->again && facts->finding->again_ns;
    if (call->bytes && !(call->flags & CALL_POLLED)) {
        facts->same_size = facts->same_size && call->bytes * facts->sized == facts->bytes;
        facts->bytes += call->bytes;
        facts->sized++;
    }
}

static struct facts gather(struct analysis *analysis, struct finding *finding, struct sums *sums)
{
    const struct model *model = analysis->model;
    struct facts facts = {
        .analysis = analysis, .model = model, .finding = finding, .same_size = true};
    struct sample sample = {.stretch = finding->ns / TYPICAL_SAMPLE};
    for (uint32_t i = 0; i < finding->count; i++) {
        /* A finding's calls lie all over the run, so waiting for memory is most of this loop. */
        if (finding->count - i > 2 * PREFETCH_DISTANCE) {
            __builtin_prefetch(finding_share(analysis, finding, i + 2 * PREFETCH_DISTANCE));
            const struct call *ahead =
                &model->calls.items[finding_share(analysis, finding, i + PREFETCH_DISTANCE)->call];
            __builtin_prefetch(ahead);
            __builtin_prefetch(&ahead->flags);
        }
        gather_share(&facts, sums, finding_share(analysis, finding, i));
        sample_offer(&sample, finding_share(analysis, finding, i));
    }
    finding->mixed = sums->apis.count > 1;
    ARRAY_EACH (api, &sums->apis)
        sums->by_api[*api] = 0;
    sums->apis.count = 0;
    /* The first call to pay for start-up pays for every stage of it. */
    if (finding->cause != CAUSE_INIT || finding->again_ns == finding->ns || !finding->again_ns)
        finding->typical = typical_call(&sample, finding);
    ARRAY_FREE(&sample.shares);
    facts.typical = &model->calls.items[finding->typical];
    facts.api = &model->apis.items[finding->api];
    facts.opencl = facts.api->traits & API_OPENCL;
    facts.processes = sums->processes.count;
    facts.in_loop = finding->count >= (uint64_t)LOOP_COUNT * facts.processes;
    return facts;
}

static int compare_processes(const void *left, const void *right, void *by_process)
{
    const int64_t *ns = by_process;
    return COMPARE(ns[*(const uint32_t *)left], ns[*(const uint32_t *)right]);
}

static void note_processes(struct facts *facts, struct sums *sums)
{
    uint32_t count = sums->processes.count;
    uint32_t *processes = sums->processes.items;
    if (!count || facts->model->processes.count < 2)
        return;
    qsort_r(processes, count, sizeof *processes, compare_processes, sums->by_process);
    struct phrase most = process_words(facts->model, processes[count - 1]);
    if (count == 1) {
        note(facts, "Only in %s, of %u processes.", most.text, facts->model->processes.count);
        return;
    }
    double highest = (double)sums->by_process[processes[count - 1]];
    double lowest = (double)sums->by_process[processes[0]];
    int64_t median = sums->by_process[processes[(count - 1) / 2]];
    if (highest * 100 >= (double)median * OUTLIER_PERCENT)
        note(facts, "In %u processes. The outlier is %s, with %s against a median of %s.", count,
             most.text, units_time(sums->by_process[processes[count - 1]]).text,
             units_time(median).text);
    else if (lowest * OUTLIER_PERCENT <= (double)median * 100)
        note(facts, "In %u processes. The outlier is %s, with only %s against a median of %s.",
             count, process_words(facts->model, processes[0]).text,
             units_time(sums->by_process[processes[0]]).text, units_time(median).text);
    else
        note(facts, "In %u processes, about %s in each.", count, units_time(median).text);
}

bool is_failed_start(const struct facts *facts)
{
    return facts->typical->flags & CALL_FAILED &&
           call_kind(facts->model, facts->typical) == API_DRIVER_START && !facts->opencl;
}

static void note_repetition(struct facts *facts)
{
    const struct finding *finding = facts->finding;
    int64_t each = finding->ns / finding->count;
    if (finding->count >= MANY_CALLS && each < SHORT_CALL && !finding->device_ns)
        note(facts, "Many short calls add up: %s of them, at %s each.",
             units_count(finding->count).text, units_time(each).text);
    else if (finding->cause == CAUSE_CALL_COST && is_failed_start(facts))
        note(facts, "The call returned an error.");
    else if (finding->cause == CAUSE_CALL_COST)
        note(facts, "%s a call, which is within the ordinary range.", units_time(each).text);
}

/* For findings that are only ever a lesser part of their calls, or whose work has no record. */
static void note_bare_cause(struct facts *facts)
{
    const struct finding *finding = facts->finding;
    struct quantity time = units_time(finding->ns);
    if (finding->evidence.count)
        return;
    if (finding->cause == CAUSE_DESCHEDULED)
        note(facts, "By the kernel's counters, the thread was ready to run but had no CPU for %s.",
             time.text);
    else if (finding->cause == CAUSE_HOST_FUNCTION)
        note(facts,
             "A host function was queued ahead, and the wait ran on for %s after the device's "
             "work. The function's own run was not recorded.",
             time.text);
    else if (finding->cause == CAUSE_PINNING && finding->by_detail[DETAIL_RELEASE])
        note(facts, "%s unlocking the pages, apart from any wait for device work.", time.text);
    else
        note(facts, "%s of these calls: %s.", time.text, cause_phrase(finding->cause, DETAIL_NONE));
}

static void note_range(struct facts *facts)
{
    const struct range *range =
        explainer_range(facts->analysis->explainer, facts->finding->typical);
    uint32_t site = facts->finding->site;
    if (range && (site == NONE || facts->model->sites.items[site].function != range->name))
        note(facts, "A typical call is inside \"%.200s\".", model_text(facts->model, range->name));
}

static void describe(struct analysis *analysis, struct finding *finding, struct sums *sums)
{
    struct facts facts = gather(analysis, finding, sums);
    finding->unfinished = facts.unfinished;
    if (facts.unfinished)
        note(&facts, "%u call%s had not returned when the recording ended.", facts.unfinished,
             units_plural(facts.unfinished));
    note_waiting(&facts);
    note_memory(&facts);
    note_start_up(&facts);
    note_interop(&facts);
    note_opencl(&facts);
    note_processes(&facts, sums);
    note_system(&facts);
    note_habits(&facts);
    note_repetition(&facts);
    note_bare_cause(&facts);
    note_range(&facts);
    advise(&facts);
    ARRAY_EACH (process, &sums->processes)
        sums->by_process[*process] = 0;
    sums->processes.count = 0;
}

/* A culprit's finding says whom it held up. */
static void note_victim(struct analysis *analysis, const struct finding *victim)
{
    const struct model *model = analysis->model;
    ARRAY_EACH (tally, &victim->tallies) {
        uint32_t culprit = analysis_largest_finding(analysis, tally->reason.blame);
        struct facts facts = {.analysis = analysis, .finding = &analysis->findings.items[culprit]};
        if (facts.finding != victim)
            note(&facts, "It also held up %s %s call%s on %s for %s (driver lock).",
                 units_count(tally->calls).text,
                 model_text(model, model->apis.items[victim->api].name), units_plural(tally->calls),
                 thread_words(model, model->calls.items[tally->last_call].thread).text,
                 units_time(tally->ns).text);
    }
}

void note_shared_fix(struct analysis *analysis, const struct finding *other)
{
    const struct model *model = analysis->model;
    struct facts facts = {.analysis = analysis,
                          .finding = &analysis->findings.items[other->same_fix]};
    struct phrase place = site_place(model, other->site);
    if (finding_time(other) >= finding_time(facts.finding) / 10)
        note(&facts, "The same fix covers %s of %s in %s%s%s.",
             units_time(finding_time(other)).text, cause_name(other->cause),
             model_text(model, model->apis.items[other->api].name), place.text[0] ? " at " : "",
             place.text);
}

void describe_findings(struct analysis *analysis)
{
    const struct model *model = analysis->model;
    struct sums sums = {.by_api = memory_zeroed(model->apis.count, sizeof(int64_t)),
                        .by_process = memory_zeroed(model->processes.count, sizeof(int64_t))};
    ARRAY_EACH (finding, &analysis->findings)
        describe(analysis, finding, &sums);
    ARRAY_EACH (finding, &analysis->findings) {
        if (finding->cause == CAUSE_DRIVER_LOCK)
            note_victim(analysis, finding);
    }
    warn_opencl(analysis);
    free(sums.by_api);
    free(sums.by_process);
    ARRAY_FREE(&sums.apis);
    ARRAY_FREE(&sums.processes);
}
