/* A call gets an alias, which the loader follows. A stream is looked up here. */
#include "probe/cuda/translation.h"

#include "probe/cuda/calls.h"
#include "probe/cuda/shared_map.h"

enum {
    /* Two threads' first calls may be seen in either order, with some untraced ones between. */
    CORRELATION_MARGIN = 1 << 16,
};

static _Atomic bool is_needed;
static _Atomic uint32_t streams_epoch;
static struct shared_map streams = SHARED_MAP_EMPTY; /* CUPTI's id -> the recording's */

/* Each attachment's correlations follow the last one's. */
static _Atomic uint32_t first_given; /* by CUPTI in this attachment; 0 until it has given one */
static _Atomic uint32_t first_recorded;
static _Atomic uint32_t last_recorded;

static _Thread_local uint64_t last_stream; /* with the epoch that it was learnt in */

void translation_forget_streams(void)
{
    shared_map_clear(&streams);
    streams_epoch++;
}

void translation_renew(void)
{
    translation_forget_streams();
    first_recorded = last_recorded + CORRELATION_MARGIN;
    first_given = 0;
    is_needed = true;
}

uint32_t translation_correlation(uint32_t id)
{
    if (!is_needed || !id)
        return id & ~ID_OPENCL;
    if (!first_given)
        atomic_compare_exchange_strong(&first_given, &(uint32_t){0}, id);
    uint32_t recorded = id - first_given + first_recorded;
    /* A race here loses less than the margin. */
    if ((int32_t)(recorded - last_recorded) > 0)
        atomic_store_explicit(&last_recorded, recorded, memory_order_relaxed);
    return recorded % TRANSLATION_MARK;
}

uint32_t translation_stream(uint32_t id)
{
    if (!is_needed)
        return id;
    uint32_t known = (uint32_t)shared_map_get(&streams, id);
    return known ? known : id % TRANSLATION_MARK | TRANSLATION_MARK;
}

/* CUPTI would follow any pointer, so it is only asked about a stream that the driver has taken. */
static void learn_stream(CUcontext context, CUstream stream, uint32_t queue)
{
    uint64_t key = (uint64_t)streams_epoch << 32 | queue;
    bool is_default = stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
    uint32_t id;
    if (key == last_stream || cupti.GetStreamIdEx(context, is_default ? NULL : stream,
                                                  stream == CU_STREAM_PER_THREAD, &id))
        return;
    shared_map_put(&streams, id, queue);
    last_stream = key;
}

void translation_learn(const CUpti_CallbackData *callback)
{
    CUstream stream;
    const struct record_call *call = calls_current(&stream);
    if (!call || probe_call_is_quiet(call))
        return;
    if (callback->callbackSite == CUPTI_API_ENTER) {
        struct record_alias alias = {.inner = translation_correlation(callback->correlationId),
                                     .outer = call->correlation};
        probe_write(RECORD_ALIAS, &alias, sizeof alias);
        return;
    }
    const CUresult *result = callback->functionReturnValue;
    if (call->queue && !(call->flags & CALL_CAPTURED) && result && *result == CUDA_SUCCESS)
        learn_stream(callback->context, stream, call->queue);
}
