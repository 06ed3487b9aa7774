/* When a thread's counters are read. A slow call is measured from the last reading before it. In a
 * tight loop a reading takes 1 us, but amid a framework's code it costs the program up to 20. */
#pragma once

#include <stdbool.h>

#include "base/clock.h"
#include "format/records.h"

/* How old the reading may be when a call begins: one that does heavy work, any other on a thread
 * that is alert, and on one that is not. */
static const int64_t READING_AGE_BEFORE_HEAVY = 20 * MICROSECOND;
static const int64_t READING_AGE_WHEN_ALERT = 500 * MICROSECOND;
static const int64_t READING_AGE = 8 * MILLISECOND;

/* One thread's. A zeroed one has had none. */
struct readings {
    int64_t time;
    struct thread_counters counters;
    int64_t alert_until;
    struct run_delay {
        int64_t time; /* when the kernel was last asked for it */
        int64_t total;
        int64_t dropped; /* the part of that which no call gets */
        int64_t
            skipped_ns; /* from `time` to the last reading that followed a sleep, and did not ask */
        bool is_low;
    } delay;
};

static inline bool readings_are_old(const struct readings *readings, int64_t now, bool is_heavy)
{
    int64_t age = now < readings->alert_until ? READING_AGE_WHEN_ALERT : READING_AGE;
    return now - readings->time > (is_heavy ? READING_AGE_BEFORE_HEAVY : age);
}

/* Replaces `counters`, and leaves `time` to the caller. */
void readings_take(struct readings *readings, int64_t now);

/* A thread is alert at first, and while slow calls take a fair share of its time. */
void readings_note_slow_call(struct readings *readings, int64_t start, int64_t end);

/* These two are in counters_posix.c and os_windows.c. The first leaves out the run delay, and the
 * second gives -1 if there is none to read. */
struct thread_counters counters_read(void);
int64_t counters_run_delay(void);
