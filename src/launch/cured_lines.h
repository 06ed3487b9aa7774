/* What the cures did, in words. */
#pragma once

#include "launch/cured.h"

struct cured_lines {
    char texts[CURE_COUNT + NOTE_COUNT][256];
    unsigned count;
};

bool cured_anything(const struct ledger *ledger);

/* For one run, on average. There is always a line. */
struct cured_lines cured_lines(const struct ledger *ledger, const struct cure_choice *choice,
                               unsigned runs);
