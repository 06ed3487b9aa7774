/* The report for people: one screen, most valuable first. */
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "report/report.h"

enum {
    INDENT = 3,
    SHOWN_EVIDENCE = 4,
    SHOWN_PARTS = 4,
    SHOWN_WARNINGS = 2,
    MOST_BRIEF = 4,
    /* With no saving, a finding is shown in full only from this share of the time in calls. */
    MAJOR_PERCENT = 10,
    SMALLEST_PART_PERCENT = 3,
};

/* Each stage of start-up gets a line, however small its share. */
static const int64_t SMALLEST_STAGE = 20 * MICROSECOND;

enum form {
    FORM_HIDDEN,
    FORM_BRIEF,
    FORM_FULL,
};

struct page {
    const struct analysis *analysis;
    const struct model *model;
    const struct report_options *options;
    char *input;
    enum form *forms; /* by rank */
};

/* The input as one word of a shell's command. The caller frees it. */
static char *input_word(const struct report_options *options)
{
    const char *input = options->input ? options->input : "INPUT...";
    bool quoted = strpbrk(input, " \t\n!\"#$&'()*;<>?[\\]^`{|}~");
    char *word = memory_zeroed(strlen(input) + 1, sizeof "'\\''");
    char *end = stpcpy(word, quoted ? "'" : "");
    for (; *input; input++) {
        if (*input == '\'')
            end = stpcpy(end, "'\\'");
        *end++ = *input;
    }
    stpcpy(end, quoted ? "'" : "");
    return word;
}

/* A command is there to be copied, so the line breaks before it and not inside it. */
static void print_command(struct terminal *terminal, int indent, enum style style, const char *lead,
                          const char *head, const char *input, const char *tail)
{
    size_t length = strlen(lead) + strlen(head) + strlen(input) + strlen(tail) + 2;
    if ((size_t)indent + length <= (size_t)terminal->columns) {
        terminal_line(terminal, indent, 0, style, "%s %s %s%s", lead, head, input, tail);
        return;
    }
    terminal_line(terminal, indent, 0, style, "%s", lead);
    terminal_line(terminal, indent, 0, style, "%s %s%s", head, input, tail);
}

static void print_warnings(struct terminal *terminal, const struct page *page)
{
    const struct analysis *analysis = page->analysis;
    for (uint32_t i = 0; i < analysis->warnings.count; i++) {
        if (i == SHOWN_WARNINGS && !page->options->all) {
            terminal_line(terminal, 0, 0, STYLE_WARNING, "Warning: and %u more, shown by --all.",
                          analysis->warnings.count - i);
            break;
        }
        terminal_line(terminal, 0, INDENT, STYLE_WARNING, "Warning: %s",
                      analysis_text(analysis, analysis->warnings.items[i]));
    }
}

/* The size from which a part gets a line of its own. */
static int64_t smallest_shown(const struct explanation *explanation, int64_t total)
{
    int64_t largest[SHOWN_PARTS] = {0};
    ARRAY_EACH (part, &explanation->parts) {
        int64_t ns = part->ns;
        for (int i = 0; i < SHOWN_PARTS; i++) {
            int64_t smaller = ns < largest[i] ? ns : largest[i];
            largest[i] = ns < largest[i] ? largest[i] : ns;
            ns = smaller;
        }
    }
    int64_t floor = total / 100 * SMALLEST_PART_PERCENT;
    return largest[SHOWN_PARTS - 1] > floor ? largest[SHOWN_PARTS - 1] : floor;
}

static bool is_dead_time(enum cause cause)
{
    return cause == CAUSE_DEVICE_GAP || cause == CAUSE_WAKE_UP || cause == CAUSE_CALL_COST;
}

static void print_parts(struct terminal *terminal, const struct page *page,
                        const struct explanation *explanation, int64_t total, bool start_up)
{
    int64_t smallest = smallest_shown(explanation, total);
    int64_t rest = 0;
    int64_t other_work = 0;
    uint64_t other_ops = 0;
    bool only_dead_time = !start_up;
    int shown = 0;
    ARRAY_EACH (part, &explanation->parts) {
        enum cause cause = part->reason.cause;
        bool stage = start_up && (cause_is_start_up(cause) || cause == CAUSE_ALLOCATION) &&
                     !part->reason.inferred && part->ns >= SMALLEST_STAGE;
        if (stage || (part->ns >= smallest && shown++ < SHOWN_PARTS)) {
            print_part(terminal, 2 * INDENT - 1, page->model, part, false);
        } else if (part->reason.op != NONE) {
            other_work += part->ns;
            other_ops += part->count;
        } else {
            rest += part->ns;
            only_dead_time = only_dead_time && is_dead_time(part->reason.cause);
        }
    }
    if (other_work < total / 100 * SMALLEST_PART_PERCENT) {
        only_dead_time = only_dead_time && other_work < rest;
        rest += other_work;
    } else
        terminal_line(terminal, 2 * INDENT - 1, 0, STYLE_PLAIN, "%7s  %s shorter operation%s",
                      units_time(other_work).text, units_count(other_ops).text,
                      units_plural(other_ops));
    if (rest)
        terminal_line(terminal, 2 * INDENT - 1, 0, STYLE_PLAIN, "%7s  %s", units_time(rest).text,
                      only_dead_time ? "dead time and wake-up" : "everything else");
}

/* Gives whether it was worth printing: only a wait, or the call that pays for start-up, has a
 * story. */
static bool print_typical_call(struct terminal *terminal, const struct page *page,
                               const struct finding *finding)
{
    const struct call *call = &page->model->calls.items[finding->typical];
    struct explanation explanation = {0};
    explain_call(page->analysis->explainer, finding->typical, &explanation);
    explanation_summarize(page->model, &explanation);
    int64_t total = span_ns(call->span);
    int large = 0;
    int64_t waited = 0;
    ARRAY_EACH (part, &explanation.parts) {
        large +=
            part->ns >= total / 100 * SMALLEST_PART_PERCENT && part->reason.cause != CAUSE_TRACER;
        waited += reason_culprit(page->model, &part->reason) ? part->ns : 0;
    }
    bool first_call = finding->cause == CAUSE_INIT && large > 1;
    bool worth =
        finding->ns > finding->device_ns &&
        (first_call || (finding->tallies.count && waited >= total / 100 * SMALLEST_PART_PERCENT));
    if (worth) {
        char lead[64];
        char tail[16];
        snprintf(lead, sizeof lead, "%s, %s",
                 finding->count == 1 ? "The call"
                 : first_call        ? "One call"
                                     : "A typical call",
                 units_time(total).text);
        snprintf(tail, sizeof tail, " %u):", finding->typical);
        print_command(terminal, INDENT, STYLE_PLAIN, lead, "(unstall why", page->input, tail);
        print_parts(terminal, page, &explanation, total, finding->cause == CAUSE_INIT);
    }
    explanation_free(&explanation);
    return worth;
}

static void print_heading(struct terminal *terminal, const struct page *page,
                          const struct finding *finding, uint32_t number)
{
    char heading[256];
    snprintf(heading, sizeof heading, "%u. %s", number,
             analysis_text(page->analysis, finding->title));
    terminal_heading(terminal, heading,
                     saving_matters(page->analysis, finding->saving) ? STYLE_GOOD : STYLE_DIM,
                     verdict_words(page->analysis, finding).text);
    struct phrase site = site_words(page->model, finding->site);
    terminal_line(terminal, INDENT, INDENT, STYLE_PLAIN, "%s%s, %s call%s, %s%s%s%s",
                  model_text(page->model, page->model->apis.items[finding->api].name),
                  finding->mixed ? " and others" : "", units_count(finding->count).text,
                  units_plural(finding->count), units_time(finding_time(finding)).text,
                  finding->device_ns > finding->ns ? " on the queue" : "",
                  site.text[0] ? "    " : "", site.text);
}

static void print_full(struct terminal *terminal, const struct page *page,
                       const struct finding *finding, uint32_t number)
{
    const struct analysis *analysis = page->analysis;
    bool all = page->options->all;
    terminal_blank(terminal);
    print_heading(terminal, page, finding, number);
    bool split = print_typical_call(terminal, page, finding);
    int shown = 0;
    ARRAY_EACH (evidence, &finding->evidence) {
        if (all ||
            (!evidence->minor && !(split && evidence->repeats_parts) && shown++ < SHOWN_EVIDENCE))
            terminal_line(terminal, INDENT, 0, STYLE_PLAIN, "%s",
                          analysis_text(analysis, evidence->text));
    }
    terminal_line(terminal, INDENT, 0, STYLE_PLAIN, "Fix: %s",
                  analysis_text(analysis, finding->fix));
    if (finding->assumption && all)
        terminal_line(terminal, INDENT, 0, STYLE_DIM, "Assumes: %s",
                      analysis_text(analysis, finding->assumption));
}

static void print_page(struct terminal *terminal, const struct page *page)
{
    const struct analysis *analysis = page->analysis;
    terminal_line(terminal, 0, 0, STYLE_BOLD, "%s", run_words(analysis).text);
    terminal_line(terminal, 0, 0, STYLE_PLAIN, "%s", outlook_words(analysis).text);
    print_warnings(terminal, page);
    uint32_t hidden = 0;
    int64_t hidden_ns = 0;
    for (uint32_t id = 0; id < analysis->findings.count; id++) {
        const struct finding *finding = analysis_ranked(analysis, id);
        if (page->forms[id] == FORM_HIDDEN) {
            hidden++;
            add_time(&hidden_ns, finding->ns);
            continue;
        }
        if (page->forms[id] == FORM_FULL) {
            print_full(terminal, page, finding, id + 1 - hidden);
        } else {
            terminal_blank(terminal);
            print_heading(terminal, page, finding, id + 1 - hidden);
        }
    }
    if (!hidden)
        return;
    terminal_blank(terminal);
    char lead[128];
    snprintf(lead, sizeof lead, "%s more finding%s, %s in all:", units_count(hidden).text,
             units_plural(hidden), units_time(hidden_ns).text);
    print_command(terminal, 0, STYLE_DIM, lead, "unstall report --all", page->input, "");
}

static bool try_form(const struct terminal *terminal, struct page *page, uint32_t id,
                     enum form form)
{
    enum form before = page->forms[id];
    struct terminal counter = {.columns = terminal->columns};
    page->forms[id] = form > before ? form : before;
    print_page(&counter, page);
    if (counter.lines > terminal->rows)
        page->forms[id] = before;
    return counter.lines <= terminal->rows;
}

static void choose_forms(const struct terminal *terminal, struct page *page)
{
    const struct analysis *analysis = page->analysis;
    uint32_t pressing = most_pressing(analysis);
    if (pressing != NONE && !try_form(terminal, page, pressing, FORM_FULL))
        try_form(terminal, page, pressing, FORM_BRIEF);
    bool room_for_full = true;
    int brief = 0;
    for (uint32_t id = 0; id < analysis->findings.count && brief < MOST_BRIEF; id++) {
        if (!deserves_room(analysis, analysis_ranked(analysis, id)))
            continue;
        const struct finding *finding = analysis_ranked(analysis, id);
        bool major = saving_matters(analysis, finding->saving) ||
                     finding_time(finding) >= analysis->api_ns / 100 * MAJOR_PERCENT;
        room_for_full = room_for_full && (!major || try_form(terminal, page, id, FORM_FULL));
        if (!major || !room_for_full) {
            try_form(terminal, page, id, FORM_BRIEF);
            brief++;
        }
    }
}

void report_text(struct terminal *terminal, const struct analysis *analysis,
                 const struct report_options *options)
{
    uint32_t count = analysis->findings.count;
    struct page page = {analysis, analysis->model, options, input_word(options),
                        memory_zeroed(count, sizeof(enum form))};
    for (uint32_t id = 0; id < count && options->all; id++)
        page.forms[id] = FORM_FULL;
    if (!options->all)
        choose_forms(terminal, &page);
    print_page(terminal, &page);
    free(page.forms);
    free(page.input);
}
