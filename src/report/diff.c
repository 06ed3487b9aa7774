/* Prints a diff, as text or JSON. */
#include "report/diff.h"

#include <string.h>

enum {
    INDENT = 8,
    LINES_EACH = 2,
    /* A change of less than one part in this many of the longer run is left out. */
    SMALLEST_ONE_IN = 200,
};

static const char *const STATUSES[] = {[CHANGE_GONE] = "gone",
                                       [CHANGE_BETTER] = "better",
                                       [CHANGE_SAME] = "same",
                                       [CHANGE_WORSE] = "worse",
                                       [CHANGE_NEW] = "new"};

static void print_totals(struct terminal *terminal, const struct diff *diff)
{
    double before = (double)compared_ns(diff, diff->before);
    terminal_line(terminal, 0, 0, STYLE_BOLD, "%s%s before, %s after: %s %s (%.0f%%)",
                  diff->per_step ? "A step: " : "",
                  units_time(compared_ns(diff, diff->before)).text,
                  units_time(compared_ns(diff, diff->after)).text,
                  units_time(llabs(diff->real_ns)).text, diff->real_ns >= 0 ? "saved" : "lost",
                  before > 0 ? 100 * (double)llabs(diff->real_ns) / before : 0);
    if (diff->per_step)
        terminal_line(terminal, 0, 0, STYLE_PLAIN,
                      "With --always-on only steps can be compared, so each time is for one step.");
    if (diff->any_fixed && !diff->predicted.ns)
        terminal_line(terminal, 0, 0, STYLE_PLAIN,
                      "No saving was predicted for the findings that went or shrank.");
    else if (diff->any_fixed)
        terminal_line(
            terminal, 0, 0, STYLE_PLAIN, "Predicted: fixing the findings that went saves %s %s.",
            diff->predicted_is_bound ? "at most" : "about", units_time(diff->predicted.ns).text);
    else
        terminal_line(terminal, 0, 0, STYLE_PLAIN, "No finding went, so no saving is predicted.");
}

static void print_pace(struct terminal *terminal, const struct diff *diff)
{
    const struct pace *before = &diff->before->savings.pace;
    const struct pace *after = &diff->after->savings.pace;
    if (!diff->per_step && both_have_steps(diff->before, diff->after))
        terminal_line(terminal, 0, 0, STYLE_PLAIN, "A step: %s before, %s after.",
                      units_time(before->step_ns).text, units_time(after->step_ns).text);
    if (before->device != NONE && after->device != NONE)
        terminal_line(terminal, 0, 0, STYLE_PLAIN,
                      "The device is busy for %d%% of the steady part before, and %d%% after.",
                      (int)(100 * before->busy_share), (int)(100 * after->busy_share));
}

static bool has_warning(const struct analysis *analysis, const char *text)
{
    ARRAY_EACH (warning, &analysis->words.warnings) {
        if (strcmp(analysis_text(analysis, *warning), text) == 0)
            return true;
    }
    return false;
}

/* A finding also goes when a run lacks the evidence for it. What both runs lack changes nothing. */
static void print_warnings(struct terminal *terminal, const char *side,
                           const struct analysis *analysis, const struct analysis *other)
{
    if (!analysis->model->calls.count)
        terminal_line(terminal, 0, 3, STYLE_WARNING, "Warning (%s): No call was recorded.", side);
    if (model_has_backlog(analysis->model))
        terminal_line(terminal, 0, 3, STYLE_WARNING, "Warning (%s): %s", side,
                      analysis_text(analysis, analysis->words.calls));
    ARRAY_EACH (warning, &analysis->words.warnings) {
        const char *text = analysis_text(analysis, *warning);
        if (!has_warning(other, text))
            terminal_line(terminal, 0, 3, STYLE_WARNING, "Warning (%s): %s", side, text);
    }
}

static void print_change(struct terminal *terminal, const struct diff *diff,
                         const struct change *change)
{
    enum change_status status = change_status(change);
    /* What improved is shown as it was, with its prediction, and the rest where it is now. */
    bool improved = status < CHANGE_SAME;
    const struct analysis *analysis = improved ? diff->before : diff->after;
    const struct finding *finding = improved ? change->before : change->after;
    struct phrase site = site_words(analysis->model, finding->site);
    char heading[256];
    char times[96];
    snprintf(heading, sizeof heading, "%-*s%s", INDENT, STATUSES[status],
             analysis_text(analysis, words_of(analysis, finding)->title));
    snprintf(times, sizeof times, "%s -> %s",
             change->before ? units_time(change->before_ns).text : "none",
             change->after ? units_time(change->after_ns).text : "none");
    terminal_heading(terminal, heading,
                     improved               ? STYLE_GOOD
                     : status > CHANGE_SAME ? STYLE_WARNING
                                            : STYLE_DIM,
                     times);
    bool predicted = improved && offer_of(analysis, finding);
    uint32_t offer = outcome_of(analysis, finding)->offer;
    terminal_line(terminal, INDENT, 0, STYLE_PLAIN, "%s in %s%s%s%s%s", cause_name(finding->cause),
                  model_text(analysis->model, analysis->model->apis.items[finding->api].name),
                  site.text[0] ? "    " : "", site.text, predicted ? "; its fix " : "",
                  predicted ? analysis_text(analysis, analysis->words.offers[offer].saving) : "");
}

void report_diff(struct terminal *terminal, const struct diff *diff, bool all)
{
    print_totals(terminal, diff);
    print_pace(terminal, diff);
    print_warnings(terminal, "before", diff->before, diff->after);
    print_warnings(terminal, "after", diff->after, diff->before);
    terminal_blank(terminal);
    int64_t longer =
        diff->real_ns > 0 ? compared_ns(diff, diff->before) : compared_ns(diff, diff->after);
    uint32_t left_out = 0;
    ARRAY_EACH (change, &diff->changes) {
        bool matters = change_status(change) != CHANGE_SAME &&
                       llabs(change_ns(change)) >= longer / SMALLEST_ONE_IN;
        if (all || (matters && terminal->lines + 2 * LINES_EACH <= terminal->rows))
            print_change(terminal, diff, change);
        else
            left_out++;
    }
    if (left_out == diff->changes.count)
        terminal_line(terminal, 0, 0, STYLE_PLAIN, "No finding changed by much.");
    else if (left_out)
        terminal_line(terminal, 0, 0, STYLE_DIM,
                      "%u more finding%s changed less; --all shows them.", left_out,
                      units_plural(left_out));
}

static void json_run(struct json *json, const char *key, const struct analysis *analysis)
{
    json_object(json, key);
    json_integer(json, "wall_ns", analysis->model->wall_ns);
    json_integer(json, "untraced_ns", analysis->savings.untraced_ns);
    json_integer(json, "api_ns", analysis->findings->api_ns);
    json_boolean(json, "ran_ahead", model_has_backlog(analysis->model));
    json_pace(json, analysis);
    json_warnings(json, analysis);
    json_object_end(json);
}

static void json_side(struct json *json, const char *key, const struct analysis *analysis,
                      const struct finding *finding)
{
    if (finding)
        json_finding(json, key, analysis, finding);
    else
        json_null(json, key);
}

void report_diff_json(FILE *file, const struct diff *diff)
{
    struct json *json = json_open(file);
    json_object(json, NULL);
    json_integer(json, "schema", JSON_SCHEMA);
    json_run(json, "before", diff->before);
    json_run(json, "after", diff->after);
    json_boolean(json, "per_step", diff->per_step);
    json_integer(json, "real_saving_ns", diff->real_ns);
    json_integer(json, "predicted_saving_ns", diff->predicted.ns);
    json_boolean(json, "predicted_is_bound", diff->predicted_is_bound);
    json_array(json, "findings");
    ARRAY_EACH (change, &diff->changes) {
        json_object(json, NULL);
        json_text(json, "cause",
                  cause_name((change->before ? change->before : change->after)->cause));
        json_text(json, "status", STATUSES[change_status(change)]);
        json_integer(json, "change_ns", change_ns(change));
        json_side(json, "before", diff->before, change->before);
        json_side(json, "after", diff->after, change->after);
        json_object_end(json);
    }
    json_array_end(json);
    json_object_end(json);
    json_close(json);
}
