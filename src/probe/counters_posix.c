/* Reads what the kernel counts for the calling thread. */
#include "probe/readings.h"

#include <sys/resource.h>

#include "base/clock.h"
#include "format/host.h"

static int64_t nanoseconds(struct timeval time)
{
    return time.tv_sec * SECOND + time.tv_usec * MICROSECOND;
}

struct thread_counters counters_read(void)
{
    /* getrusage() alone is as old as the last scheduler tick. Reading this clock updates it. */
    clock_read(CLOCK_THREAD_CPUTIME_ID);
    struct rusage usage;
    if (getrusage(RUSAGE_THREAD, &usage) != 0)
        return (struct thread_counters){-1, -1, -1, -1, -1, -1, -1};
    return (struct thread_counters){.user_ns = nanoseconds(usage.ru_utime),
                                    .system_ns = nanoseconds(usage.ru_stime),
                                    .minor_faults = usage.ru_minflt,
                                    .major_faults = usage.ru_majflt,
                                    .voluntary_switches = usage.ru_nvcsw,
                                    .involuntary_switches = usage.ru_nivcsw};
}

int64_t counters_run_delay(void)
{
    return host_run_delay("/proc/thread-self/schedstat");
}
