/* The sentences about the run as a whole. */
#include <stdio.h>

#include "base/clock.h"
#include "model/build.h"
#include "words/author.h"

/* A part of start-up or of the run under this share of it is not named. */
enum {
    NAMED_ONE_IN = 50,
    OTHER_WORK_ONE_IN = 10,
};

/* "11.8 s run", and with --always-on how much of it the rest of the report is about. */
static struct phrase length_words(const struct model *model)
{
    const struct whole_run *run = model->whole_run;
    struct phrase words;
    if (!run) {
        snprintf(words.text, sizeof words.text, "%s run", units_time(model->wall_ns).text);
        return words;
    }
    double percent = 100 * (double)model->wall_ns / (double)time_max(run->ns, 1);
    snprintf(words.text, sizeof words.text, "%s run, of which %s window%s cover%s %s (%.*f%%)",
             units_time(run->ns).text, units_count(run->windows).text, units_plural(run->windows),
             run->windows == 1 ? "s" : "", units_time(model->wall_ns).text,
             percent >= 10    ? 0
             : percent >= 0.1 ? 1
                              : 3,
             percent);
    return words;
}

int64_t work_after_steps(const struct steady *steady)
{
    int64_t after =
        steady->steps.count ? steady->span.end - ARRAY_LAST(&steady->steps)->span.end : 0;
    return after > span_ns(steady->span) / OTHER_WORK_ONE_IN ? after : 0;
}

/* Kernels that fill much of the time before the main loop are more than start-up. A late window
 * has none. */
static const char *opening_words(const struct author *author)
{
    const struct findings *findings = author->findings;
    uint32_t device = author->savings->pace.device;
    int64_t kernels = device == NONE ? 0 : findings->devices[device].kernels.ns[PERIOD_NOT_STEADY];
    if (findings->course->counted)
        return "left out";
    if (model_lacks_start(author->model))
        return "of earlier work";
    return kernels > findings->course->steady.span.start / OTHER_WORK_ONE_IN
               ? "of start-up and earlier work"
               : "of start-up";
}

static string_id run_words(struct author *author)
{
    const struct model *model = author->model;
    const struct steady *steady = &author->findings->course->steady;
    const struct pace *pace = &author->savings->pace;
    struct phrase wall = length_words(model);
    if (!model->calls.count)
        return say(author, "%s; no CUDA or OpenCL call was recorded%s.", wall.text,
                   model->whole_run ? " there" : "");
    if (!span_ns(steady->span))
        return say(author, "%s, with no work for a device.", wall.text);
    char start_up[96] = "";
    if (steady->span.start > model->wall_ns / NAMED_ONE_IN)
        snprintf(start_up, sizeof start_up, "%s %s, then ", units_time(steady->span.start).text,
                 opening_words(author));
    if (!steady->steps.count)
        return say(author, "%s: %s%s of work, with no main loop.", wall.text, start_up,
                   units_time(pace->steady_ns).text);
    char more[64] = "";
    int64_t after = work_after_steps(steady);
    if (after)
        snprintf(more, sizeof more, ", and %s of other work", units_time(after).text);
    return say(author, "%s: %s%s step%s of %s%s.", wall.text, start_up,
               units_count(steady->steps.count).text, units_plural(steady->steps.count),
               units_time(pace->step_ns).text, more);
}

static const char *outlook(const struct author *author)
{
    const struct findings *findings = author->findings;
    bool in_doubt = findings->causes[CAUSE_UNEXPLAINED] > author->model->wall_ns / 10;
    ARRAY_EACH (finding, &findings->list)
        in_doubt |= finding->unfinished;
    bool device_bound = author->savings->pace.verdict == VERDICT_DEVICE_BOUND;
    bool for_start_up = false;
    for (uint32_t i = 0; i < author->savings->offers.count; i++) {
        if (!author->words->offers[i].worthwhile)
            continue;
        if (author->savings->offers.items[i].remedy->steady)
            return device_bound ? " Even so, a change saves time." : "";
        for_start_up = true;
    }
    if (in_doubt || !findings->list.count)
        return " No saving can be predicted from this evidence.";
    if (device_bound)
        return for_start_up ? " There is nothing to fix on the host after start-up."
                            : " There is nothing to fix on the host.";
    return for_start_up ? "" : " No known change saves 3%.";
}

/* With several ranks, the verdict is about one of them. */
static const char *subject_words(struct author *author)
{
    uint32_t device = author->savings->pace.device;
    string_id text = author->findings->late_rank.lateness
                         ? say(author, "On %s, the", rank_words(author->model, device).text)
                         : say(author, "The");
    return strings_text(&author->words->strings, text);
}

static string_id verdict_words(struct author *author)
{
    static const char *const reasons[] = {
        [VERDICT_NONE] = ", for reasons that the evidence does not show",
        [VERDICT_HOST_BOUND] = ", waiting for the host's own code",
        [VERDICT_LAUNCH_BOUND] = ", while the host issues short work as fast as it can",
        [VERDICT_CALL_BOUND] = ", while the host is in slow calls or comes back from waits"};
    const struct pace *pace = &author->savings->pace;
    if (pace->device == NONE && model_shortfall(author->model, EVIDENCE_DEVICE_TIMES))
        return say(author, "There are no device times to give a verdict from.%s", outlook(author));
    if (pace->device == NONE)
        return say(author, "%s", outlook(author) + (*outlook(author) == ' '));
    const struct steady *steady = &author->findings->course->steady;
    const char *part = !steady->steps.count        ? "that work"
                       : work_after_steps(steady)  ? "the steps and that other work"
                       : author->words->slow_steps ? "the steps"
                                                   : "each step";
    int busy = (int)(100 * pace->busy_share);
    if (pace->verdict == VERDICT_DEVICE_BOUND)
        return say(author, "%s %s is busy for %d%% of %s.%s", subject_words(author),
                   device_word(author), busy, part, outlook(author));
    return say(author, "%s %s is idle for %d%% of %s%s.%s", subject_words(author),
               device_word(author), busy ? 100 - busy : 99, part,
               pace->waits_for_peers ? ", waiting for other devices' work" : reasons[pace->verdict],
               outlook(author));
}

static string_id calls_words(struct author *author)
{
    if (model_has_backlog(author->model))
        return say(author, "The host ran ahead, so the windows show no time for the calls that "
                           "came before them.");
    const struct findings *findings = author->findings;
    double unexplained =
        findings->api_ns ? (double)findings->causes[CAUSE_UNEXPLAINED] / (double)findings->api_ns
                         : 0;
    uint64_t count = author->model->call_count;
    for (uint32_t id = 0; findings->course->counted && id < author->model->calls.count; id++)
        count -= !course_counts(findings->course, id);
    return say(author, "%s%s inside %s %s call%s%s, %d%% explained.",
               author->model->whole_run ? "In the windows, " : "",
               units_time(findings->api_ns).text, units_count(count).text,
               model_family(author->model), units_plural(count),
               findings->api_ns > author->model->wall_ns ? " (all threads)" : "",
               (int)(100 * (1 - unexplained)));
}

static string_id start_up_words(struct author *author)
{
    static const char *const names[] = {"starting the driver", "loading code", "compiling",
                                        "in other calls", "outside calls"};
    const struct findings *findings = author->findings;
    const struct steady *steady = &findings->course->steady;
    int64_t parts[COUNT_OF(names)] = {0};
    int64_t outside = steady->span.start;
    ARRAY_EACH (share, &findings->shares) {
        if (author->model->calls.items[share->call].span.start >= steady->span.start)
            break;
        enum cause cause = share_finding(findings, share)->cause;
        add_time(&parts[cause == CAUSE_INIT          ? 0
                        : cause == CAUSE_MODULE_LOAD ? 1
                        : cause == CAUSE_COMPILE     ? 2
                                                     : 3],
                 share->ns);
        outside = time_max(0, outside - share->ns);
    }
    parts[COUNT_OF(names) - 1] = outside;
    if (findings->course->counted || model_lacks_start(author->model) ||
        steady->span.start <= author->model->wall_ns / NAMED_ONE_IN)
        return 0;
    char list[256] = "";
    size_t used = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (parts[i] > steady->span.start / NAMED_ONE_IN)
            used += (size_t)snprintf(list + used, sizeof list - used, "%s%s %s", used ? ", " : "",
                                     units_time(parts[i]).text, names[i]);
    }
    return say(author, "Start-up%s: %s.",
               author->model->processes.count > 1 ? ", over all processes" : "", list);
}

void describe_run(struct author *author)
{
    author->words->run = run_words(author);
    author->words->verdict = verdict_words(author);
    author->words->calls = calls_words(author);
    author->words->start_up = start_up_words(author);
}
