/* Runs a program with the cures, and says what they did. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "fix/ledger.h"

struct cure_choice {
    bool is_on[CURE_COUNT];
};

/* The ledger as the launcher holds it. */
struct ledger_file {
    struct ledger *ledger; /* NULL if it could not be made */
    char *path;
};

/* Whether any of the chosen cures is for this API. */
bool cured_wants(const struct cure_choice *choice, enum cure_api api);

/* Changes this process's environment, for a program that will be a child of `parent`. After a
 * message, it leaves out what can't get in. */
void cured_prepare(const struct cure_choice *choice, const char *program, pid_t parent);

/* Names a new ledger in the environment. */
struct ledger_file ledger_file_create(void);
void ledger_file_remove(struct ledger_file *file);

/* Both give a wait status. With no closing lines to print, this process becomes the program. */
int cured_run(const struct cure_choice *choice, char *const *arguments);
int cured_run_quietly(const struct cure_choice *choice, char *const *arguments);
