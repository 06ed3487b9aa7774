/* What --always-on knows of the whole run, as text and as JSON. */
#include "report/whole_run.h"

#include <string.h>

#include "report/text.h"

enum {
    BRIEF_STALLS = 1,
    SHOWN_STALLS = 3,
    SHOWN_TOTALS = 10,
    SMALLEST_PART_PERCENT = 10,
};

static const int64_t LONGEST_START_UP = 60 * SECOND;

static const char *api_name(const struct model *model, uint16_t api)
{
    return model_text(model, model->apis.items[api].name);
}

struct phrase stall_place(const struct explained_stall *stall)
{
    return site_words(stall->model, call_site(stall->model, stall_call(stall)));
}

/* The two models number their sites apart, so the words decide. Starting up stalls on many lines,
 * which would crowd out what came later. */
bool stall_is_news(const stall_list *stalls, const struct explained_stall *stall)
{
    const char *api = api_name(stall->model, stall_call(stall)->api);
    enum cause cause = stall_main_part(stall)->reason.cause;
    bool starts_up = cause == CAUSE_INIT || cause == CAUSE_MODULE_LOAD;
    for (const struct explained_stall *other = stalls->items; other < stall; other++) {
        bool is_near = llabs(other->span.start - stall->span.start) < LONGEST_START_UP;
        if ((starts_up && is_near && stall_main_part(other)->reason.cause == cause) ||
            (strcmp(api, api_name(other->model, stall_call(other)->api)) == 0 &&
             strcmp(stall_place(stall).text, stall_place(other).text) == 0))
            return false;
    }
    return true;
}

struct phrase stall_words(const struct model *windows, const struct explained_stall *stall)
{
    const struct call *call = stall_call(stall);
    char process[48] = "";
    if (windows->processes.count > 1)
        snprintf(process, sizeof process, " in pid %lld",
                 (long long)windows->processes.items[stall->worst->process].pid);
    struct phrase words;
    snprintf(words.text, sizeof words.text, "%s%s in %s, at %s%s",
             units_time(span_ns(call->span)).text,
             call->flags & CALL_UNFINISHED ? " and unfinished" : "",
             api_name(stall->model, call->api), units_time(stall->span.start).text, process);
    return words;
}

static void print_stall(const struct screen *screen, const struct explained_stall *stall)
{
    const struct call *call = stall_call(stall);
    struct phrase site = stall_place(stall);
    terminal_line(screen->terminal, INDENT, INDENT, STYLE_PLAIN, "%s%s%s",
                  stall_words(screen->model, stall).text, site.text[0] ? "    " : "", site.text);
    ARRAY_EACH (part, &stall->explanation.parts) {
        if (part == stall_main_part(stall) ||
            (screen->all && part->ns >= span_ns(call->span) / 100 * SMALLEST_PART_PERCENT))
            print_part(screen->terminal, 2 * INDENT - 1, stall->model, part, false);
    }
    if (screen->all && stall->usage && stall->usage->kernel_stack)
        terminal_line(screen->terminal, 2 * INDENT, INDENT, STYLE_DIM, "In the kernel: %s",
                      model_text(stall->model, stall->usage->kernel_stack));
}

static struct api_total sum_of_totals(const struct whole_run *run)
{
    struct api_total sum = {.count = 0};
    ARRAY_EACH (total, &run->totals) {
        sum.count = total->count < INT64_MAX - sum.count ? sum.count + total->count : INT64_MAX;
        add_time(&sum.ns, total->ns);
    }
    return sum;
}

struct phrase whole_run_words(const struct analysis *analysis)
{
    const struct whole_run *run = analysis->model->whole_run;
    struct api_total sum = sum_of_totals(run);
    bool any_unfinished = false;
    ARRAY_EACH (stall, &analysis->stalls)
        any_unfinished |= (stall_call(stall)->flags & CALL_UNFINISHED) != 0;
    char slowdown[96] = "";
    if (run->slowdown_windows)
        snprintf(slowdown, sizeof slowdown, "The rate of calls %sfell at %s, and a window opened. ",
                 run->slowdown_windows > 1 ? "last " : "", units_time(run->last_slowdown).text);
    struct phrase words;
    snprintf(words.text, sizeof words.text, "The whole run: %s inside %s %scall%s. %s%s",
             units_time(sum.ns).text, units_count(sum.count).text,
             any_unfinished ? "finished " : "", units_plural(sum.count), slowdown,
             analysis->stalls.count ? "Its worst stalls:" : "No call was slow.");
    return words;
}

void print_whole_run(const struct screen *screen, enum extent extent)
{
    const struct whole_run *run = screen->model->whole_run;
    const stall_list *stalls = &screen->analysis->stalls;
    if (!run || !extent)
        return;
    terminal_blank(screen->terminal);
    terminal_line(screen->terminal, 0, 0, STYLE_BOLD, "%s", whole_run_words(screen->analysis).text);
    uint32_t room = extent == EXTENT_FULL ? SHOWN_STALLS : BRIEF_STALLS;
    ARRAY_EACH (stall, stalls) {
        if (screen->all || (room && stall_is_news(stalls, stall))) {
            print_stall(screen, stall);
            room -= room > 0;
        }
    }
    if (!screen->all)
        return;
    terminal_blank(screen->terminal);
    terminal_line(screen->terminal, 0, 0, STYLE_BOLD, "The functions with the most time in all:");
    for (uint32_t i = 0; i < run->totals.count && i < SHOWN_TOTALS; i++) {
        const struct api_total *total = &run->totals.items[i];
        terminal_line(screen->terminal, 2 * INDENT - 1, 0, STYLE_PLAIN, "%7s  %s, %s call%s",
                      units_time(total->ns).text, api_name(screen->model, total->api),
                      units_count(total->count).text, units_plural(total->count));
    }
}

static void json_stall(struct json *json, const struct model *windows,
                       const struct explained_stall *stall)
{
    const struct model *model = stall->model;
    const struct call *call = stall_call(stall);
    const struct process *process = &windows->processes.items[stall->worst->process];
    json_object(json, NULL);
    json_text(json, "api", api_name(model, call->api));
    json_integer(json, "pid", process->pid);
    json_integer_if(json, "rank", process->rank >= 0, process->rank);
    json_integer(json, "thread", stall->worst->thread_id);
    json_integer(json, "start_ns", stall->span.start);
    json_integer(json, "ns", span_ns(call->span));
    json_boolean(json, "finished", !(call->flags & CALL_UNFINISHED));
    json_integer_if(json, "call", model == windows, stall->call);
    json_text(json, "cause", cause_name(stall_main_part(stall)->reason.cause));
    json_text(json, "kernel_stack",
              stall->usage ? model_text(model, stall->usage->kernel_stack) : NULL);
    json_site(json, "site", model, call_site(model, call));
    json_array(json, "stack");
    for (uint32_t i = 0; call->stack != NONE && i < model->stacks.items[call->stack].frame_count;
         i++) {
        json_object(json, NULL);
        json_frame_fields(json, model,
                          &model->frames.items[model->stacks.items[call->stack].first_frame + i]);
        json_object_end(json);
    }
    json_array_end(json);
    json_array(json, "parts");
    ARRAY_EACH (part, &stall->explanation.parts) {
        struct part shown = *part;
        /* The calls of the model of stalls have no ids in the report. */
        shown.reason.blame = model == windows ? part->reason.blame : NONE;
        json_object(json, NULL);
        json_part_fields(json, model, &shown);
        json_object_end(json);
    }
    json_array_end(json);
    json_object_end(json);
}

void json_whole_run(struct json *json, const struct analysis *analysis)
{
    const struct model *model = analysis->model;
    const struct whole_run *run = model->whole_run;
    if (!run)
        return;
    struct api_total sum = sum_of_totals(run);
    json_object(json, "always_on");
    json_integer(json, "run_ns", run->ns);
    json_integer(json, "windows", run->windows);
    json_integer(json, "slowdown_windows", run->slowdown_windows);
    json_integer_if(json, "last_slowdown_ns", run->slowdown_windows, run->last_slowdown);
    json_boolean(json, "ran_ahead", run->has_backlog);
    json_integer(json, "dropped_windows", (int64_t)run->dropped_windows);
    json_integer(json, "call_count", (int64_t)sum.count);
    json_integer(json, "api_ns", sum.ns);
    json_array(json, "totals");
    ARRAY_EACH (total, &run->totals) {
        json_object(json, NULL);
        json_text(json, "api", api_name(model, total->api));
        json_integer(json, "count", (int64_t)total->count);
        json_integer(json, "ns", total->ns);
        json_object_end(json);
    }
    json_array_end(json);
    json_array(json, "stalls");
    ARRAY_EACH (stall, &analysis->stalls)
        json_stall(json, model, stall);
    json_array_end(json);
    json_object_end(json);
}
