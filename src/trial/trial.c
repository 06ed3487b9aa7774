/* The runs of a trial, in their order. */
#include "trial/trial.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "launch/child.h"
#include "launch/environment.h"
#include "system/command.h"
#include "trial/orphans.h"
#include "trial/streams.h"

enum {
    BAR_WIDTH = 24,
    /* So many plain runs must agree before the cures are blamed. A result that is one of two by
     * chance passes for a steady one once in 128 trials. */
    PLAIN_RUNS_TO_BLAME = 8,
};

static const int64_t BAR_EVERY = 200 * MILLISECOND;

/* For the processes that a run leaves behind. One may be a server that never ends. */
static const int64_t PATIENCE = 5 * SECOND;
static const int64_t LOOK_EVERY = 10 * MILLISECOND;

struct runner {
    struct trial *trial;
    struct child child;
    struct streams streams;
    struct ledger_file ledger;
    char **environments[SIDE_COUNT];
    pid_list other_children;
    struct stat *stamps; /* for each named file */
    unsigned done;
    unsigned planned;
    int64_t start;
    bool has_bar;
};

static char **copy_environment(void)
{
    size_t count = 0;
    while (environ[count])
        count++;
    return memcpy(memory_zeroed(count + 1, sizeof *environ), environ, count * sizeof *environ);
}

static void draw_bar(const struct runner *runner, enum side side, int64_t run_start)
{
    if (!runner->has_bar)
        return;
    char filled[BAR_WIDTH + 1] = "";
    char left[64] = "";
    memset(filled, '#', BAR_WIDTH * runner->done / runner->planned);
    if (runner->done) {
        int64_t each = (run_start - runner->start) / runner->done;
        int64_t ns = each * (runner->planned - runner->done) - (clock_now() - run_start);
        snprintf(left, sizeof left, ", about %ld s left", (long)(time_max(ns, 0) / SECOND) + 1);
    }
    char line[160];
    snprintf(line, sizeof line, "[%-*s] run %u of %u, %s%s", BAR_WIDTH, filled, runner->done + 1,
             runner->planned, side == SIDE_PLAIN ? "plain" : "with cures", left);
    /* If the width is not known, the precision is negative, which is no limit. */
    fprintf(stderr, "\r%.*s\033[K", console_describe(stderr).columns - 1, line);
}

static bool collect(struct runner *runner, enum side side, int wait_status, struct error *error)
{
    struct trial *trial = runner->trial;
    for (uint32_t i = 0; i < trial->aspects.count; i++) {
        struct aspect *aspect = &trial->aspects.items[i];
        struct outcome outcome;
        bool is_read = true;
        if (i == ASPECT_STATUS)
            outcome = outcome_of_status(wait_status);
        else if (i < ASPECT_FILES)
            outcome = streams_take_output(&runner->streams, (int)i);
        else
            is_read = outcome_of_file(aspect->name, &runner->stamps[i], &outcome, error);
        ARRAY_PUSH(&aspect->outcomes[side], outcome);
        if (!is_read)
            return false;
        if (outcome.is_absent && !runner->done)
            return error_set(error,
                             "--same %s: the program did not write it, so it can't be compared",
                             aspect->name);
    }
    if (!runner->done++)
        trial->first_status = wait_status;
    return true;
}

/* Until they have ended, they may write results, or disturb the next run. */
static bool await_orphans(struct runner *runner, struct error *error)
{
    pid_t orphan = 0;
    /* The looks are counted, since the clock also runs while the job is stopped. */
    for (int64_t waited = 0; waited < PATIENCE; waited += LOOK_EVERY) {
        orphans_reap(0);
        orphan = orphans_find(&runner->other_children);
        if (!orphan && streams_have_ended(&runner->streams))
            return true;
        nanosleep(&(struct timespec){0, LOOK_EVERY}, NULL);
        child_check_signals(&runner->child);
        if (runner->child.last_signal)
            return false;
    }
    char which[32] = "";
    if (orphan)
        snprintf(which, sizeof which, " (pid %d)", (int)orphan);
    return error_set(error,
                     "%s left a process running%s, so its results can't be compared. Have it wait "
                     "for that process, or start that one before the trial.",
                     runner->trial->options->arguments[0], which);
}

static bool run_program(struct runner *runner, enum side side, int64_t *ns, int *wait_status,
                        struct error *error)
{
    char *const *arguments = runner->trial->options->arguments;
    char **own = environ;
    environ = runner->environments[side];
    int64_t start = clock_now();
    int failure = child_start(&runner->child, arguments);
    environ = own;
    if (failure)
        return error_set(error, "can't run %s: %s", arguments[0], strerror(failure));
    streams_hand_over(&runner->streams);
    do {
        orphans_reap(runner->child.pid);
        draw_bar(runner, side, start);
    } while (!child_wait(&runner->child, BAR_EVERY, wait_status));
    *ns = clock_now() - start;
    return !runner->child.last_signal && await_orphans(runner, error);
}

static bool run_once(struct runner *runner, enum side side, int64_t *ns, struct error *error)
{
    struct trial *trial = runner->trial;
    for (uint32_t i = ASPECT_FILES; i < trial->aspects.count; i++)
        runner->stamps[i] = outcome_stamp(trial->aspects.items[i].name);
    int wait_status = 0;
    bool has_run = streams_begin(&runner->streams, error) &&
                   run_program(runner, side, ns, &wait_status, error);
    trial->signal = runner->child.last_signal;
    return streams_end(&runner->streams, error) && has_run &&
           collect(runner, side, wait_status, error);
}

static void judge(struct trial *trial)
{
    trial->results = RESULTS_SAME;
    ARRAY_EACH (aspect, &trial->aspects) {
        aspect->comparison = compare_outcomes(aspect->outcomes);
        if (trial->results != RESULTS_CHANGED && aspect->comparison.results != RESULTS_SAME)
            trial->results = aspect->comparison.results;
    }
}

/* Each pair takes the other order than the last, so that a drift favours neither side. */
static bool run_all(struct runner *runner, struct error *error)
{
    struct trial *trial = runner->trial;
    unsigned pairs = trial->options->runs;
    runner->planned = SIDE_COUNT * pairs;
    for (unsigned run = 0; run < runner->planned; run++) {
        enum side side = (run + run / SIDE_COUNT) % SIDE_COUNT;
        if (!run_once(runner, side, &trial->times[side][run / SIDE_COUNT], error))
            return false;
    }
    trial->timing = compare_times(trial->times, pairs);
    judge(trial);
    /* One more at least, for results that change with the time of day. */
    runner->planned += pairs < PLAIN_RUNS_TO_BLAME ? PLAIN_RUNS_TO_BLAME - pairs : 1;
    while (trial->results == RESULTS_CHANGED && runner->done < runner->planned) {
        if (!run_once(runner, SIDE_PLAIN, &(int64_t){0}, error))
            return false;
        judge(trial);
    }
    return true;
}

static bool prepare_environments(struct runner *runner, struct error *error)
{
    struct trial *trial = runner->trial;
    unsetenv(VARIABLE_CURES);
    runner->environments[SIDE_PLAIN] = copy_environment();
    cured_prepare(&trial->options->choice, trial->options->arguments[0], getpid());
    runner->ledger = ledger_file_create();
    runner->environments[SIDE_CURED] = copy_environment();
    return runner->ledger.ledger ||
           error_set(error, "can't write in %s. Set TMPDIR.", environment_scratch_folder());
}

bool trial_run(struct trial *trial, const struct trial_options *options, struct error *error)
{
    static const char *const names[] = {[ASPECT_STATUS] = "exit status",
                                        [ASPECT_OUTPUT] = "standard output",
                                        [ASPECT_ERRORS] = "standard error"};
    *trial = (struct trial){.options = options, .lacks_input = isatty(STDIN_FILENO)};
    for (uint32_t i = 0; i < ASPECT_FILES + options->files.count; i++) {
        const char *name = i < ASPECT_FILES ? names[i] : options->files.items[i - ASPECT_FILES];
        ARRAY_PUSH(&trial->aspects, (struct aspect){.name = name});
    }
    for (enum side side = 0; side < SIDE_COUNT; side++)
        trial->times[side] = memory_zeroed(options->runs, sizeof(int64_t));

    struct runner runner = {.trial = trial,
                            .stamps = memory_zeroed(trial->aspects.count, sizeof(struct stat)),
                            .start = clock_now(),
                            .has_bar = !options->is_quiet && isatty(STDERR_FILENO)};
    bool is_ready = streams_create(&runner.streams, error);
    child_prepare(&runner.child);
    child_start_witness(&runner.child);
    runner.other_children = orphans_adopt();
    runner.child.streams = runner.streams.of_run;
    bool is_done = is_ready && prepare_environments(&runner, error) && run_all(&runner, error);
    if (runner.has_bar)
        fputs("\r\033[K", stderr);
    if (runner.ledger.ledger)
        trial->ledger = *runner.ledger.ledger;
    ledger_file_remove(&runner.ledger);
    child_release(&runner.child);
    streams_destroy(&runner.streams);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        free(runner.environments[side]);
    ARRAY_FREE(&runner.other_children);
    free(runner.stamps);
    return is_done;
}

void trial_free(struct trial *trial)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        ARRAY_EACH (aspect, &trial->aspects) {
            ARRAY_EACH (outcome, &aspect->outcomes[side])
                free(outcome->head);
            ARRAY_FREE(&aspect->outcomes[side]);
        }
        free(trial->times[side]);
    }
    ARRAY_FREE(&trial->aspects);
}
