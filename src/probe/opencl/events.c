/* Records waits and queries, and hides the probe's references and profiling from the program. */
#include "probe/opencl/events.h"

#include "probe/opencl/routes.h"

enum {
    WAITS_PER_RECORD = 64,
    /* Past this many queries in a row of one unfinished event, they are recorded in stretches: a
     * loop that spins would otherwise write hundreds of megabytes a second. */
    SEPARATE_POLLS = 64,
};

/* Polls further apart than this have the program's own work between them. */
static const int64_t SPIN_GAP = 2 * MICROSECOND;
static const int64_t SPIN_STRETCH = 200 * MICROSECOND;

/* This thread's run of queries that found one event unfinished. */
static _Thread_local struct polls {
    cl_event event;
    int64_t last_end;
    unsigned count;
    uint32_t block;             /* as it was before the last query began */
    struct record_call stretch; /* not written yet, if it has a start */
} polls;

/* The command that this thread is registering callbacks for. */
static _Thread_local uint32_t listening_to;

void events_record_waits(const struct record_call *call, cl_uint count, const cl_event *events)
{
    for (cl_uint done = 0; call && events && done < count;) {
        union {
            struct record_opencl_waits record;
            uint64_t room[sizeof(struct record_opencl_waits) / sizeof(uint64_t) + WAITS_PER_RECORD];
        } piece;
        piece.record.correlation = call->correlation;
        piece.record.time = call->start;
        size_t taken = 0;
        while (taken < WAITS_PER_RECORD && done < count)
            piece.record.events[taken++] = (uintptr_t)events[done++];
        probe_write((enum record_type)RECORD_OPENCL_WAITS, &piece,
                    sizeof piece.record + taken * sizeof(uint64_t));
    }
}

void events_record_handle(uint32_t correlation, cl_event event, int64_t time)
{
    struct record_opencl_event record = {
        .correlation = correlation, .time = time, .event = (uintptr_t)event};
    WRITE_RECORD(RECORD_OPENCL_EVENT, record);
}

/* A callback's context holds the command's correlation, then the state, then this. */
enum {
    STATE_SHIFT = 32,
    ON_CPU_SHIFT = 48,
};

static void CL_CALLBACK record_status(cl_event event, cl_int status, void *context)
{
    (void)event;
    uint64_t facts = (uintptr_t)context;
    struct record_opencl_status record = {.correlation = (uint32_t)facts,
                                          .time = clock_now(),
                                          .state = (uint16_t)(facts >> STATE_SHIFT),
                                          .on_cpu = (uint16_t)(facts >> ON_CPU_SHIFT),
                                          .late = listening_to == (uint32_t)facts};
    if (status >= CL_COMPLETE)
        WRITE_RECORD(RECORD_OPENCL_STATUS, record);
}

void events_listen(cl_event event, uint32_t correlation, const struct traced_device *device)
{
    static const cl_int statuses[STATE_COUNT] = {CL_SUBMITTED, CL_RUNNING, CL_COMPLETE};
    listening_to = correlation;
    for (uint64_t state = 0; state < STATE_COUNT; state++) {
        uint64_t facts =
            correlation | state << STATE_SHIFT | (uint64_t)device->is_cpu << ON_CPU_SHIFT;
        driver.clSetEventCallback(event, statuses[state], record_status, (void *)(uintptr_t)facts);
    }
    listening_to = 0;
}

void events_after_wait(struct traced_queue *queue, cl_context context, int64_t end)
{
    if (driver_state != DRIVER_TIMING)
        return;
    pending_collect_after_wait(queue ? &queue->pending : NULL, end);
    if (context)
        routes_test(context);
    overhead_since(end);
}

cl_int clFlush(cl_command_queue command_queue)
{
    CONNECT();
    struct record_call *call = queue_call_begin(FUNCTION_clFlush, queue_of(command_queue));
    cl_int status = driver.clFlush(command_queue);
    call_end(call, status == CL_SUCCESS);
    return status;
}

cl_int clFinish(cl_command_queue command_queue)
{
    CONNECT();
    struct traced_queue *queue = queue_of(command_queue);
    struct record_call *call = queue_call_begin(FUNCTION_clFinish, queue);
    cl_int status = driver.clFinish(command_queue);
    int64_t end = call_end(call, status == CL_SUCCESS);
    if (call && queue)
        events_after_wait(queue, queue->context, end);
    return status;
}

static void after_event_ended(cl_event event, int64_t end)
{
    struct traced_queue *queue = queue_of_event(event);
    events_after_wait(queue, queue ? queue->context : NULL, end);
}

cl_int clWaitForEvents(cl_uint num_events, const cl_event *event_list)
{
    CONNECT();
    struct record_call *call = call_begin(FUNCTION_clWaitForEvents);
    events_record_waits(call, num_events, event_list);
    cl_int status = driver.clWaitForEvents(num_events, event_list);
    int64_t end = call_end(call, status == CL_SUCCESS);
    if (call && status == CL_SUCCESS && num_events && event_list)
        after_event_ended(event_list[num_events - 1], end);
    return status;
}

static void write_stretch(void)
{
    if (polls.stretch.start && polls.block == driver_block) {
        events_record_waits(&polls.stretch, 1, &polls.event);
        WRITE_RECORD(RECORD_CALL, polls.stretch);
    }
    polls.stretch.start = 0;
}

/* Whether this unfinished query went into a stretch, in place of a record of its own. */
static bool join_stretch(const struct record_call *call, cl_event event)
{
    bool spins = event == polls.event && call->start - polls.last_end < SPIN_GAP;
    if (!spins || call->end - polls.stretch.start > SPIN_STRETCH)
        write_stretch();
    /* One interruption does not end a spin, but a steady pace of slow polls stays unjoined. */
    polls.count = event == polls.event ? polls.count + spins : 0;
    polls.event = event;
    polls.last_end = call->end;
    if (!spins || polls.count < SEPARATE_POLLS)
        return false;
    if (!polls.stretch.start)
        polls.stretch = *call;
    polls.stretch.end = call->end;
    return true;
}

static cl_int query_status(cl_event event, size_t size, cl_int *state, size_t *size_out)
{
    uint32_t block = driver_block;
    if (polls.block != block)
        polls = (struct polls){.block = block};
    struct record_call *call = call_begin(FUNCTION_clGetEventInfo);
    cl_int status =
        driver.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, size, state, size_out);
    if (!call)
        return status;
    call->end = clock_now();
    bool unfinished = status == CL_SUCCESS && *state > CL_COMPLETE;
    if (unfinished) {
        call->flags |= CALL_NOT_READY;
        if (probe_call_is_quiet(call)) {
            write_stretch();
        } else if (join_stretch(call, event)) {
            probe_call_drop(call);
            return status;
        }
    } else {
        write_stretch();
        polls.event = NULL;
    }
    events_record_waits(call, 1, &event);
    int64_t end = call_end(call, status == CL_SUCCESS);
    if (status == CL_SUCCESS && !unfinished)
        after_event_ended(event, end);
    return status;
}

cl_int clGetEventInfo(cl_event event, cl_event_info param_name, size_t param_value_size,
                      void *param_value, size_t *param_value_size_ret)
{
    CONNECT();
    if (param_name == CL_EVENT_COMMAND_EXECUTION_STATUS && param_value)
        return query_status(event, param_value_size, param_value, param_value_size_ret);
    cl_int status = driver.clGetEventInfo(event, param_name, param_value_size, param_value,
                                          param_value_size_ret);
    if (status == CL_SUCCESS && param_name == CL_EVENT_REFERENCE_COUNT && param_value) {
        struct traced_queue *queue = queue_of_event(event);
        if (queue && pending_holds(&queue->pending, event))
            --*(cl_uint *)param_value;
    }
    return status;
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info param_name,
                               size_t param_value_size, void *param_value,
                               size_t *param_value_size_ret)
{
    CONNECT();
    const struct traced_queue *queue = queue_of_event(event);
    if (queue && queue->hides_profiling && !queue->device->always_gives_times)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    return driver.clGetEventProfilingInfo(event, param_name, param_value_size, param_value,
                                          param_value_size_ret);
}

cl_event clCreateUserEvent(cl_context context, cl_int *errcode_ret)
{
    CONNECT();
    struct record_call *call = call_begin(FUNCTION_clCreateUserEvent);
    cl_event event = driver.clCreateUserEvent(context, errcode_ret);
    uint32_t correlation = call ? call->correlation : 0;
    int64_t end = call_end(call, event);
    if (call && event)
        events_record_handle(correlation, event, end);
    return event;
}

cl_int clSetUserEventStatus(cl_event event, cl_int execution_status)
{
    CONNECT();
    struct record_call *call = call_begin(FUNCTION_clSetUserEventStatus);
    /* A callback may set it, inside another call. */
    struct record_opencl_event set = {.time = clock_now(), .event = (uintptr_t)event};
    cl_int status = driver.clSetUserEventStatus(event, execution_status);
    call_end(call, status == CL_SUCCESS);
    if (status == CL_SUCCESS && driver_is_recorded())
        WRITE_RECORD(RECORD_OPENCL_USER_EVENT_SET, set);
    return status;
}
