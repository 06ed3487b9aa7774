/* Runs a program with and without the cures, and compares its times and its results. */
#pragma once

#include <stdio.h>

#include "launch/cured.h"
#include "trial/compare.h"

struct trial_options {
    struct cure_choice choice;
    char *const *arguments;
    ARRAY(const char *) files;
    unsigned runs; /* each way */
    bool is_quiet; /* no progress bar */
};

/* What is compared. The named files follow. */
enum {
    ASPECT_STATUS,
    ASPECT_OUTPUT,
    ASPECT_ERRORS,
    ASPECT_FILES,
};

struct aspect {
    const char *name;
    outcome_list outcomes[SIDE_COUNT];
    struct comparison comparison;
};

struct trial {
    const struct trial_options *options;
    ARRAY(struct aspect) aspects;
    int64_t *times[SIDE_COUNT]; /* of each pair of runs */
    struct timing timing;
    enum results results;
    struct ledger ledger; /* of all runs with the cures */
    int first_status;     /* the wait status of the first run, which is plain */
    bool lacks_input;     /* standard input is a terminal, so the runs get none */
    int signal;           /* that stopped the trial, or 0 */
};

/* False if it could not be finished. Call trial_free() either way. */
bool trial_run(struct trial *trial, const struct trial_options *options, struct error *error);
void trial_free(struct trial *trial);

void trial_print_text(FILE *file, const struct trial *trial);
void trial_print_json(FILE *file, const struct trial *trial);
