/* Times clSetKernelArg and clEnqueueNDRangeKernel of an empty kernel, in turns, for overhead.py.
 *
 *     opencl-enqueue [floor]
 *
 * `floor` does by itself the least that a tracer with device times must: profiling, an event for
 * each launch, its four times, and its release.
 *
 * It prints its pid when it is ready. Then each line of input, `WHAT COUNT`, gets the nanoseconds
 * of that many batches. They include the batch's clFinish, where tracers read the events.
 *
 *   running   wall time, while the driver runs the launches as they come
 *   held      this thread's CPU time, while a user event holds each batch back
 */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "support/opencl.h"

enum {
    BATCH = 400,
};

static const size_t ONE = 1;
static cl_event events[BATCH];

static void read_events(void)
{
    for (int i = 0; i < BATCH; i++) {
        cl_ulong time;
        for (cl_uint which = CL_PROFILING_COMMAND_QUEUED; which <= CL_PROFILING_COMMAND_END;
             which++)
            OPENCL_REQUIRE(clGetEventProfilingInfo(events[i], which, sizeof time, &time, NULL));
        OPENCL_REQUIRE(clReleaseEvent(events[i]));
    }
}

struct bench {
    cl_context context;
    cl_command_queue queue;
    cl_kernel kernel;
    bool floor;
};

static int64_t time_batch(const struct bench *bench, bool held)
{
    clockid_t clock = held ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC;
    cl_event gate = held ? clCreateUserEvent(bench->context, NULL) : NULL;
    if (held)
        OPENCL_REQUIRE(clEnqueueBarrierWithWaitList(bench->queue, 1, &gate, NULL));
    int64_t start = clock_read(clock);
    for (cl_int i = 0; i < BATCH; i++) {
        OPENCL_REQUIRE(clSetKernelArg(bench->kernel, 0, sizeof i, &i));
        OPENCL_REQUIRE(clEnqueueNDRangeKernel(bench->queue, bench->kernel, 1, NULL, &ONE, &ONE, 0,
                                              NULL, bench->floor ? &events[i] : NULL));
    }
    if (held)
        OPENCL_REQUIRE(clSetUserEventStatus(gate, CL_COMPLETE));
    OPENCL_REQUIRE(clFinish(bench->queue));
    if (bench->floor)
        read_events();
    int64_t ns = clock_read(clock) - start;
    if (held)
        OPENCL_REQUIRE(clReleaseEvent(gate));
    return ns;
}

int main(int count, char **arguments)
{
    bool floor = count == 2 && strcmp(arguments[1], "floor") == 0;
    if (count > 1 && !floor) {
        fprintf(stderr, "usage: %s [floor]\n", arguments[0]);
        return 2;
    }
    struct opencl opencl = opencl_open();
    const struct bench bench = {
        opencl.context, opencl_queue(&opencl, floor ? CL_QUEUE_PROFILING_ENABLE : 0),
        opencl_kernel(opencl_build(&opencl, "kernel void empty(int i) {}"), "empty"), floor};
    time_batch(&bench, false);
    setlinebuf(stdout);
    printf("%d\n", (int)getpid());
    for (char line[64]; fgets(line, sizeof line, stdin); putchar('\n')) {
        for (long left = strtol(line + strcspn(line, " "), NULL, 10); left > 0; left--)
            printf("%lld ", (long long)time_batch(&bench, *line == 'h'));
    }
    return 0;
}
