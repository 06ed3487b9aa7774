/* A trial's findings, as text and as JSON. */
#include "base/memory.h"
#include "base/shell.h"
#include "base/strings.h"
#include "base/units.h"
#include "launch/cured_lines.h"
#include "report/json_writer.h"
#include "report/terminal.h"
#include "trial/trial.h"

static const char *const RESULT_NAMES[] = {
    [RESULTS_SAME] = "same", [RESULTS_CHANGED] = "changed", [RESULTS_VARY] = "varies"};

static bool is_faster(const struct trial *trial)
{
    return trial->timing.low_ns > 0 && cured_anything(&trial->ledger);
}

static void write_choice(FILE *file, const struct cure_choice *choice)
{
    bool has_opt_in = false;
    unsigned on = 0;
    for (enum cure cure = 0; cure < CURE_COUNT; cure++) {
        on += choice->is_on[cure];
        has_opt_in |= choice->is_on[cure] && CURES[cure].by_default == CURE_IS_OPT_IN;
    }
    bool lists_those_on = has_opt_in || on < CURE_COUNT / 2;
    const char *before = lists_those_on ? " --only " : " --except ";
    for (enum cure cure = 0; cure < CURE_COUNT; cure++) {
        if (choice->is_on[cure] == lists_those_on &&
            (lists_those_on || CURES[cure].by_default == CURE_IS_ON)) {
            fprintf(file, "%s%s", before, CURES[cure].name);
            before = ",";
        }
    }
}

/* NULL unless the trial speaks for the cures. A single plain run may have filled the driver's
 * cache for the cured one. The caller frees it. */
static char *command_to_use(const struct trial *trial)
{
    if (trial->results != RESULTS_SAME || trial->first_status || !is_faster(trial) ||
        trial->options->runs == 1)
        return NULL;
    char *text;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    if (!file)
        memory_exhausted();
    fputs("unstall fix", file);
    write_choice(file, &trial->options->choice);
    char *program = shell_command(trial->options->arguments);
    fprintf(file, " %s", program);
    free(program);
    fclose(file);
    return text;
}

static void print_times(struct terminal *terminal, const struct trial *trial)
{
    const struct timing *timing = &trial->timing;
    unsigned runs = trial->options->runs;
    int64_t plain = timing->median_ns[SIDE_PLAIN];
    int64_t cured = timing->median_ns[SIDE_CURED];
    terminal_line(terminal, 0, 0, STYLE_BOLD,
                  "%s plain, %s with the cures (median of %u run%s each).", units_time(plain).text,
                  units_time(cured).text, runs, units_plural(runs));
    if (is_faster(trial))
        terminal_line(terminal, 0, 0, STYLE_GOOD, "They save %s (%s to %s): %.2f times as fast.",
                      units_time(timing->saving_ns).text, units_time(timing->low_ns).text,
                      units_time(timing->high_ns).text, (double)plain / (double)cured);
    else if (timing->high_ns < 0)
        terminal_line(terminal, 0, 0, STYLE_WARNING, "They cost %s (%s to %s).",
                      units_time(-timing->saving_ns).text, units_time(-timing->high_ns).text,
                      units_time(-timing->low_ns).text);
    else
        terminal_line(terminal, 0, 0, STYLE_PLAIN, "No saving stands out from the noise.");
    if (!timing->is_sure)
        terminal_line(terminal, 0, 0, STYLE_PLAIN, "With so few runs, the times may be chance.");
    struct cured_lines lines = cured_lines(&trial->ledger, &trial->options->choice, runs);
    for (unsigned i = 0; i < lines.count; i++)
        terminal_line(terminal, 2, 2, STYLE_PLAIN, "%s", lines.texts[i]);
}

static void print_aspect(struct terminal *terminal, const struct trial *trial, uint32_t index)
{
    const struct aspect *aspect = &trial->aspects.items[index];
    const struct comparison *comparison = &aspect->comparison;
    char detail[48] = "";
    if (comparison->results == RESULTS_SAME && !aspect->outcomes[SIDE_PLAIN].items->size)
        snprintf(detail, sizeof detail, " (empty)");
    else if (comparison->line && index != ASPECT_STATUS)
        snprintf(detail, sizeof detail, ", at line %u", comparison->line);
    terminal_line(terminal, 2, 9, STYLE_PLAIN, "%-8s %s%s", RESULT_NAMES[comparison->results],
                  aspect->name, detail);
    if (!comparison->line)
        return;
    bool varies = comparison->results == RESULTS_VARY;
    terminal_line(terminal, 13, 7, STYLE_DIM, "plain: %s", comparison->excerpts[0]);
    terminal_line(terminal, 13, 7, STYLE_DIM, "%s: %s", varies ? "plain" : "cured",
                  comparison->excerpts[1]);
}

static void print_results(struct terminal *terminal, const struct trial *trial)
{
    static const char *const verdicts[] = {
        [RESULTS_SAME] = "The results are the same in every run.",
        [RESULTS_CHANGED] = "The cures changed the results. Try them one by one, with --only.",
        [RESULTS_VARY] = "The results differ between plain runs too, so the trial can't vouch for "
                         "them.",
    };
    terminal_line(terminal, 0, 0, trial->results == RESULTS_SAME ? STYLE_GOOD : STYLE_WARNING, "%s",
                  verdicts[trial->results]);
    for (uint32_t i = 0; i < trial->aspects.count; i++)
        print_aspect(terminal, trial, i);
    if (!trial->options->files.count)
        terminal_line(terminal, 2, 0, STYLE_PLAIN,
                      "No file was compared. Name those that the program writes with --same.");
    if (trial->lacks_input)
        terminal_line(terminal, 2, 0, STYLE_PLAIN,
                      "Standard input was empty, since a terminal can't be replayed.");
    const struct outcome *status = trial->aspects.items[ASPECT_STATUS].outcomes[SIDE_PLAIN].items;
    if (trial->first_status)
        terminal_line(terminal, 2, 0, STYLE_WARNING,
                      "The program fails without the cures (status: %.*s). Run it by itself to "
                      "see why.",
                      (int)status->head_size, status->head);
}

void trial_print_text(FILE *file, const struct trial *trial)
{
    struct terminal terminal = terminal_open(file);
    print_times(&terminal, trial);
    terminal_blank(&terminal);
    print_results(&terminal, trial);
    char *command = command_to_use(trial);
    if (command) {
        terminal_blank(&terminal);
        terminal.columns = INT32_MAX; /* it is there to be copied */
        terminal_line(&terminal, 0, 0, STYLE_BOLD, "Use: %s", command);
    }
    free(command);
}

static void write_side(struct json *json, const char *key, const struct trial *trial,
                       enum side side)
{
    json_object(json, key);
    json_integer(json, "median_ns", trial->timing.median_ns[side]);
    json_array(json, "runs_ns");
    for (unsigned i = 0; i < trial->options->runs; i++)
        json_integer(json, NULL, trial->times[side][i]);
    json_array_end(json);
    json_object_end(json);
}

static void write_cures(struct json *json, const struct trial *trial)
{
    json_array(json, "cures");
    for (enum cure cure = 0; cure < CURE_COUNT; cure++) {
        const struct cure_tally *tally = &trial->ledger.cures[cure];
        if (!trial->options->choice.is_on[cure])
            continue;
        json_object(json, NULL);
        json_text(json, "name", CURES[cure].name);
        json_integer(json, "seen", (int64_t)tally->seen);
        json_integer(json, "helped", (int64_t)tally->helped);
        json_boolean(json, "switched_off", tally->stopped > 0);
        json_object_end(json);
    }
    json_array_end(json);
}

/* Names and arguments need not be UTF-8. */
static void write_any_text(struct json *json, const char *key, const char *text)
{
    struct strings strings = {0};
    json_text(json, key, strings_text(&strings, strings_intern(&strings, text)));
    strings_free(&strings);
}

void trial_print_json(FILE *file, const struct trial *trial)
{
    struct json *json = json_open(file);
    json_object(json, NULL);
    json_integer(json, "schema", 1);
    json_text(json, "results", RESULT_NAMES[trial->results]);
    json_integer(json, "runs", trial->options->runs);
    write_side(json, "plain", trial, SIDE_PLAIN);
    write_side(json, "cured", trial, SIDE_CURED);
    json_integer(json, "saving_ns", trial->timing.saving_ns);
    json_integer(json, "saving_low_ns", trial->timing.low_ns);
    json_integer(json, "saving_high_ns", trial->timing.high_ns);
    json_boolean(json, "program_failed", trial->first_status != 0);
    json_boolean(json, "saw_a_driver", trial->ledger.notes[NOTE_SAW_A_DRIVER]);
    json_array(json, "compared");
    ARRAY_EACH (aspect, &trial->aspects) {
        json_object(json, NULL);
        write_any_text(json, "name", aspect->name);
        json_text(json, "results", RESULT_NAMES[aspect->comparison.results]);
        json_integer_if(json, "line", aspect->comparison.line > 0, aspect->comparison.line);
        json_object_end(json);
    }
    json_array_end(json);
    write_cures(json, trial);
    char *command = command_to_use(trial);
    write_any_text(json, "command", command);
    free(command);
    json_object_end(json);
    json_close(json);
}
