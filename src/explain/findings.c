/* One pass over every call and operation, which files their time under findings. */
#include "explain/findings.h"

#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "explain/evidence.h"

struct filing {
    struct analysis *analysis;
    struct table findings; /* (cause, place) */
    struct table tallies;  /* (finding, culprit) */
};

/* What the operations show. It needs no finding, so it is gathered while the calls are filed. */
struct device_side {
    const struct model *model;
    const struct explainer *explainer;
    ARRAY(struct loss) losses;
    struct hand_off_survey *hand_offs;
};

uint64_t call_place(const struct model *model, uint32_t id)
{
    const struct call *call = &model->calls.items[id];
    uint32_t site = call_site(model, call);
    return site == NONE ? table_pair(1, call->api) : site;
}

static uint32_t finding_for(struct filing *filing, enum cause cause, uint32_t id)
{
    const struct model *model = filing->analysis->model;
    uint32_t *slot = table_slot(&filing->findings, cause, call_place(model, id));
    if (*slot == NONE) {
        const struct call *call = &model->calls.items[id];
        struct finding finding = {.cause = cause,
                                  .site = call_site(model, call),
                                  .api = call->api,
                                  .caused_by = NONE,
                                  .same_fix = NONE,
                                  .late_event = NONE,
                                  .typical = id};
        *slot = ARRAY_PUSH(&filing->analysis->findings, finding);
    }
    return *slot;
}

static void tally(struct filing *filing, uint32_t index, uint32_t call,
                  const struct segment *segment)
{
    const struct model *model = filing->analysis->model;
    const struct reason *reason = &segment->reason;
    struct finding *finding = &filing->analysis->findings.items[index];
    uint64_t key = reason->blame != NONE ? call_place(model, reason->blame)
                                         : (uintptr_t)reason_culprit(model, reason);
    uint32_t *slot = table_slot(&filing->tallies, index, key);
    if (*slot == NONE)
        *slot = ARRAY_PUSH(&finding->tallies, (struct tally){.reason = *reason, .last_call = NONE});
    struct tally *entry = &finding->tallies.items[*slot];
    add_time(&entry->ns, span_ns(segment->span));
    entry->calls += entry->last_call != call;
    entry->last_call = call;
    if (span_ns(segment->span) > entry->longest_ns) {
        entry->longest_ns = span_ns(segment->span);
        entry->reason = *reason;
    }
}

static struct share *share_for(struct filing *filing, enum cause cause, uint32_t id)
{
    struct analysis *analysis = filing->analysis;
    for (uint32_t i = analysis->shares.count; i > 0 && analysis->shares.items[i - 1].call == id;
         i--) {
        struct share *share = &analysis->shares.items[i - 1];
        if (analysis->findings.items[share->finding].cause == cause)
            return share;
    }
    uint32_t finding = finding_for(filing, cause, id);
    analysis->findings.items[finding].count++;
    ARRAY_PUSH(&analysis->shares, (struct share){.call = id, .finding = finding & INT32_MAX});
    return ARRAY_LAST(&analysis->shares);
}

static void file_segment(struct filing *filing, uint32_t id, const struct segment *segment)
{
    struct analysis *analysis = filing->analysis;
    const struct reason *reason = &segment->reason;
    int64_t ns = span_ns(segment->span);
    struct share *share = share_for(filing, reason->cause, id);
    struct finding *finding = &analysis->findings.items[share->finding];
    share->ns += ns;
    add_time(&finding->ns, ns);
    add_time(&finding->by_detail[reason->detail], ns);
    add_time(&analysis->causes[reason->cause], ns);
    add_time(&analysis->api_ns, ns);
    if (reason->op != NONE || reason->blame != NONE)
        tally(filing, share->finding, id, segment);
}

static void file_calls(void *context)
{
    struct filing *filing = context;
    struct analysis *analysis = filing->analysis;
    const struct call *calls = analysis->model->calls.items;
    struct explanation explanation = {0};
    ARRAY_RESERVE(&analysis->shares, analysis->model->calls.count);
    for (uint32_t id = 0; id < analysis->model->calls.count; id++) {
        ARRAY_PREFETCH(&analysis->model->calls, id);
        analysis->active_ns =
            time_max(analysis->active_ns, calls[id].span.end - calls[0].span.start);
        explain_call(analysis->explainer, id, &explanation);
        ARRAY_EACH (segment, &explanation.segments)
            file_segment(filing, id, segment);
    }
    explanation_free(&explanation);
}

static void survey_device_side(void *context)
{
    struct device_side *side = context;
    for (uint32_t op = 0; op < side->model->ops.count; op++) {
        struct loss loss;
        if (explain_loss(side->explainer, op, &loss))
            ARRAY_PUSH(&side->losses, loss);
    }
    side->hand_offs = survey_hand_offs(side->model);
}

static void file_losses(struct filing *filing, struct device_side *side)
{
    struct analysis *analysis = filing->analysis;
    ARRAY_EACH (loss, &side->losses) {
        uint32_t finding = finding_for(filing, loss->cause, loss->call);
        add_time(&analysis->findings.items[finding].device_ns, span_ns(loss->span));
        ARRAY_PUSH(&analysis->losses, (struct queue_loss){*loss, finding});
    }
    ARRAY_FREE(&side->losses);
}

/* A call that only cost its queue time still counts as one of the finding's calls. */
static void add_empty_shares(struct analysis *analysis)
{
    uint32_t with_time = analysis->shares.count;
    uint32_t *last_added = indexes_create(analysis->findings.count);
    ARRAY(struct share) added = {0};
    ARRAY_EACH (entry, &analysis->losses) {
        uint32_t call = entry->loss.call;
        bool found = last_added[entry->finding] == call;
        for (uint32_t i = analysis_first_share(analysis, call);
             i < with_time && analysis->shares.items[i].call == call; i++)
            found = found || analysis->shares.items[i].finding == entry->finding;
        if (found)
            continue;
        last_added[entry->finding] = call;
        analysis->findings.items[entry->finding].count++;
        ARRAY_PUSH(&added, (struct share){.call = call, .finding = entry->finding & INT32_MAX});
    }
    ARRAY_EACH (share, &added)
        ARRAY_PUSH(&analysis->shares, *share);
    ARRAY_FREE(&added);
    free(last_added);
}

static int64_t share_call(const void *shares, uint32_t index)
{
    return ((const struct share *)shares)[index].call;
}

static void index_shares(struct analysis *analysis)
{
    struct share *shares = analysis->shares.items;
    uint32_t *order = array_order(shares, analysis->shares.count, share_call);
    if (order)
        array_permute(shares, analysis->shares.count, sizeof *shares, order);
    free(order);

    uint32_t end = 0;
    ARRAY_EACH (finding, &analysis->findings) {
        end += finding->count;
        finding->first_share = end;
    }
    analysis->by_finding = memory_zeroed(analysis->shares.count, sizeof(uint32_t));
    for (uint32_t i = analysis->shares.count; i-- > 0;)
        analysis->by_finding[--analysis->findings.items[shares[i].finding].first_share] = i;
}

uint32_t analysis_first_share(const struct analysis *analysis, uint32_t call)
{
    uint32_t low = 0;
    uint32_t high = analysis->shares.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (analysis->shares.items[middle].call < call)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint32_t analysis_largest_finding(const struct analysis *analysis, uint32_t call)
{
    const struct share *end = analysis->shares.items + analysis->shares.count;
    const struct share *largest = &analysis->shares.items[analysis_first_share(analysis, call)];
    for (const struct share *share = largest; share < end && share->call == call; share++) {
        if (share->ns > largest->ns)
            largest = share;
    }
    return largest->finding;
}

static int compare_tallies(const void *first, const void *second)
{
    const struct tally *left = first;
    const struct tally *right = second;
    if (left->ns != right->ns)
        return COMPARE(right->ns, left->ns);
    return COMPARE(left->reason.op, right->reason.op);
}

static void find_culprit(struct filing *filing, uint32_t index)
{
    struct analysis *analysis = filing->analysis;
    struct finding *finding = &analysis->findings.items[index];
    ARRAY_SORT(&finding->tallies, compare_tallies);
    int64_t blamed = 0;
    uint32_t call = NONE;
    ARRAY_EACH (entry, &finding->tallies) {
        if (entry->reason.blame == NONE)
            continue;
        add_time(&blamed, entry->ns);
        call = call == NONE ? entry->reason.blame : call;
    }
    if (call == NONE || blamed < finding->ns / 2 || finding->device_ns)
        return;
    uint32_t culprit =
        finding->cause == CAUSE_DRIVER_LOCK
            ? analysis_largest_finding(analysis, call)
            : table_get(&filing->findings, finding->cause, call_place(analysis->model, call));
    finding->caused_by = culprit == index ? NONE : culprit;
}

static int compare_findings(const void *first, const void *second, void *context)
{
    const struct analysis *analysis = context;
    const struct finding *left = &analysis->findings.items[*(const uint32_t *)first];
    const struct finding *right = &analysis->findings.items[*(const uint32_t *)second];
    if (left->saving.ns != right->saving.ns)
        return COMPARE(right->saving.ns, left->saving.ns);
    if (finding_time(left) != finding_time(right))
        return COMPARE(finding_time(right), finding_time(left));
    return COMPARE(left, right);
}

void analysis_rank(struct analysis *analysis)
{
    for (uint32_t i = 0; i < analysis->findings.count; i++)
        analysis->ranking[i] = i;
    qsort_r(analysis->ranking, analysis->findings.count, sizeof(uint32_t), compare_findings,
            analysis);
    for (uint32_t i = 0; i < analysis->findings.count; i++)
        analysis->findings.items[analysis->ranking[i]].id = i;
}

struct analysis *analysis_create(const struct model *model)
{
    struct analysis *analysis = memory_zeroed(1, sizeof *analysis);
    analysis->model = model;
    analysis->explainer = explainer_create(model);
    ARRAY_EACH (warning, &model->warnings)
        analysis_warn(analysis, "%s", model_text(model, *warning));

    struct filing filing = {.analysis = analysis};
    struct device_side device_side = {.model = model, .explainer = analysis->explainer};
    parallel_run((struct job){file_calls, &filing}, (struct job){survey_device_side, &device_side});
    file_losses(&filing, &device_side);
    add_empty_shares(analysis);
    index_shares(analysis);
    for (uint32_t i = 0; i < analysis->findings.count; i++)
        find_culprit(&filing, i);
    table_free(&filing.findings);
    table_free(&filing.tallies);

    mark_repeated_start_up(analysis);
    find_late_events(analysis, device_side.hand_offs);
    describe_findings(analysis);
    analysis->ranking = memory_zeroed(analysis->findings.count, sizeof(uint32_t));
    analysis_rank(analysis);
    return analysis;
}

void analysis_free(struct analysis *analysis)
{
    if (!analysis)
        return;
    ARRAY_EACH (finding, &analysis->findings) {
        ARRAY_FREE(&finding->tallies);
        ARRAY_FREE(&finding->evidence);
    }
    ARRAY_FREE(&analysis->findings);
    ARRAY_FREE(&analysis->shares);
    ARRAY_FREE(&analysis->losses);
    ARRAY_FREE(&analysis->late_waits);
    ARRAY_FREE(&analysis->warnings);
    free(analysis->by_finding);
    free(analysis->ranking);
    strings_free(&analysis->strings);
    explainer_free(analysis->explainer);
    free(analysis);
}
