/* Keeps the cost of reading a thread's counters small beside the thread's own work. */
#include "probe/readings.h"

/* A slow call keeps its thread alert for this many times as long, within a limit. */
static const int64_t ALERT_PER_SLOW_CALL = 50;
static const int64_t LONGEST_ALERT = SECOND;

/* The run delay costs ten times the other counters, and more on many threads at once. While it
 * stays under one part in this many of the time, a sleep is no reason to ask for it again soon. */
static const int64_t LOW_DELAY_PARTS = 16;
static const int64_t LOW_DELAY_AGE = 2 * MILLISECOND;

static int64_t ask_for_delay(struct run_delay *delay, int64_t now)
{
    int64_t total = counters_run_delay();
    if (total < 0)
        return total;
    int64_t added = total - delay->total;
    /* What may belong to the sleeps that were skipped is not the next call's. */
    int64_t earlier = time_clamp(delay->skipped_ns, 0, added);
    *delay =
        (struct run_delay){now, total, delay->dropped + earlier,
                           .is_low = delay->time && added * LOW_DELAY_PARTS < now - delay->time};
    return total - delay->dropped;
}

/* It only moves with a context switch. */
static int64_t follow_delay(struct readings *readings, const struct thread_counters *fresh,
                            int64_t now)
{
    const struct thread_counters *last = &readings->counters;
    struct run_delay *delay = &readings->delay;
    bool was_preempted = fresh->involuntary_switches != last->involuntary_switches;
    bool has_slept = fresh->voluntary_switches != last->voluntary_switches;
    if (last->run_delay_ns < 0 || (readings->time && !was_preempted && !has_slept))
        return last->run_delay_ns;
    if (was_preempted || !delay->is_low || now - delay->time >= LOW_DELAY_AGE)
        return ask_for_delay(delay, now);
    delay->skipped_ns = now - delay->time;
    return last->run_delay_ns;
}

void readings_take(struct readings *readings, int64_t now)
{
    if (!readings->time)
        readings->alert_until = now + LONGEST_ALERT;
    struct thread_counters fresh = counters_read();
    fresh.run_delay_ns = follow_delay(readings, &fresh, now);
    readings->counters = fresh;
}

void readings_note_slow_call(struct readings *readings, int64_t start, int64_t end)
{
    int64_t until = time_max(readings->alert_until, end) + (end - start) * ALERT_PER_SLOW_CALL;
    readings->alert_until = time_min(until, end + LONGEST_ALERT);
}
