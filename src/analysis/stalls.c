/* A stall inside a window has that window's evidence. Any other has only its own. */
#include "analysis/stalls.h"

#include "base/clock.h"

/* A job of many processes has this many for each. */
enum {
    MOST_STALLS = 64,
};

static uint64_t key_of(int64_t thread_id, uint32_t correlation)
{
    return table_pair((uint32_t)thread_id, correlation);
}

/* By process, thread and correlation. */
static struct table index_long_calls(const struct model *model, int64_t shortest)
{
    struct table index = {0};
    for (uint32_t id = 0; id < model->calls.count; id++) {
        const struct call *call = &model->calls.items[id];
        if (span_ns(call->span) >= shortest)
            *table_slot(&index, call_process(model, call),
                        key_of(model->threads.items[call->thread].id, call->correlation)) = id;
    }
    return index;
}

static int compare_lengths(const void *first, const void *second)
{
    const struct explained_stall *left = first;
    const struct explained_stall *right = second;
    return span_ns(left->span) != span_ns(right->span)
               ? COMPARE(span_ns(right->span), span_ns(left->span))
               : COMPARE(left->worst, right->worst);
}

/* Not yet explained, and longest first. */
static stall_list find_calls(const struct model *model)
{
    const struct whole_run *run = model->whole_run;
    stall_list found = {0};
    struct table in_windows = index_long_calls(model, ARRAY_LAST(&run->worst)->ns);
    struct table aside = index_long_calls(run->stalls, ARRAY_LAST(&run->worst)->ns);
    ARRAY_EACH (worst, &run->worst) {
        uint64_t key = key_of(worst->thread_id, worst->correlation);
        uint32_t id = table_get(&in_windows, worst->process, key);
        int64_t inside_ns = id == NONE ? 0 : span_ns(model->calls.items[id].span);
        struct explained_stall stall = {.worst = worst, .model = model, .call = id};
        /* The window's end may have cut it short. */
        if (id == NONE || inside_ns < worst->ns) {
            stall.model = run->stalls;
            stall.call = table_get(&aside, worst->aside, key);
        }
        /* One that was folded into another call has no entry. */
        if (stall.call == NONE || !worst->ns)
            continue;
        int64_t ns = span_ns(stall_call(&stall)->span);
        int64_t start = time_max(0, worst->start + worst->ns - ns);
        stall.span = (struct span){start, start + ns};
        stall.outside_ns = ns - inside_ns;
        ARRAY_PUSH(&found, stall);
    }
    table_free(&aside);
    table_free(&in_windows);
    ARRAY_SORT(&found, compare_lengths);
    return found;
}

/* A driver call can be a stall by itself, and also lead up to a later one of its runtime call. */
static bool lies_in_another(const stall_list *longer, const struct explained_stall *stall)
{
    int64_t middle = stall->span.start + span_ns(stall->span) / 2;
    ARRAY_EACH (other, longer) {
        if (other->worst->process == stall->worst->process &&
            other->worst->thread_id == stall->worst->thread_id && other->span.start <= middle &&
            middle < other->span.end)
            return true;
    }
    return false;
}

stall_list stalls_explain(const struct model *model, struct explainer *explainer)
{
    stall_list stalls = {0};
    if (!model->whole_run || !model->whole_run->worst.count)
        return stalls;
    stall_list found = find_calls(model);
    struct explainer *aside_explainer = explainer_create(model->whole_run->stalls);
    ARRAY_EACH (stall, &found) {
        if (stalls.count == MOST_STALLS || lies_in_another(&stalls, stall))
            continue;
        struct explainer *own = stall->model == model ? explainer : aside_explainer;
        explain_call(own, stall->call, &stall->explanation);
        explanation_summarize(stall->model, &stall->explanation);
        stall->usage = explainer_usage(own, stall->call);
        ARRAY_PUSH(&stalls, *stall);
    }
    explainer_free(aside_explainer);
    ARRAY_FREE(&found);
    return stalls;
}

void stalls_free(stall_list *stalls)
{
    ARRAY_EACH (stall, stalls)
        explanation_free(&stall->explanation);
    ARRAY_FREE(stalls);
}

const struct part *stall_main_part(const struct explained_stall *stall)
{
    const struct part *largest = stall->explanation.parts.items;
    ARRAY_EACH (part, &stall->explanation.parts)
        largest = part->ns > largest->ns ? part : largest;
    return largest;
}

int64_t stall_ns_outside(const struct explained_stall *stall, enum cause cause)
{
    int64_t ns = 0;
    ARRAY_EACH (part, &stall->explanation.parts)
        ns += part->reason.cause == cause ? part->ns : 0;
    return time_min(ns, stall->outside_ns);
}
