/* Keeps track of the streams, events and devices that exist. */
#include "probe/cuda/handles.h"

#include <string.h>

#include "probe/cuda/green.h"
#include "probe/cuda/runtime.h"
#include "probe/cuda/shared_map.h"

enum {
    DEVICE_LIMIT = 64,
    STREAM_GROUPS = 1024,
};

static const struct handle_source *source;
static struct shared_map sleeping_events = SHARED_MAP_EMPTY;
static struct shared_map kernel_names = SHARED_MAP_EMPTY;
static _Atomic bool any_event_sleeps;
static _Atomic uint64_t devices_seen;

/* These go up when a handle's address may come to mean something else. A stream's end spoils only
 * its own group, since asking again takes locks that threads with other streams need. */
static _Atomic uint32_t epoch;
static _Atomic uint32_t stream_epochs[STREAM_GROUPS];

static _Atomic uint32_t *epoch_of(CUstream stream)
{
    return &stream_epochs[map_mix((uintptr_t)stream) % STREAM_GROUPS];
}

void handles_use(const struct handle_source *chosen)
{
    source = chosen;
}

static uint16_t device_of(CUcontext context)
{
    uint16_t device = context ? source->device(context) : 0;
    if (device && device <= DEVICE_LIMIT)
        devices_seen |= UINT64_C(1) << (device - 1);
    return device;
}

uint16_t handles_enter(struct handle_cache *cache, CUcontext context)
{
    uint32_t now = atomic_load_explicit(&epoch, memory_order_acquire);
    if (cache->epoch != now)
        *cache = (struct handle_cache){.epoch = now};
    if (cache->context != context) {
        memset(cache->streams, 0, sizeof cache->streams);
        cache->context = context;
        cache->device = device_of(context);
    }
    return cache->device;
}

static void define_queue(uint32_t id, uint16_t device, uint32_t flags, uint16_t green)
{
    struct record_queue queue = {.id = id, .flags = flags, .device = device, .context = green};
    probe_write(RECORD_QUEUE, &queue, sizeof queue);
}

static uint32_t look_up(const struct handle_cache *cache, CUstream stream, uint32_t flags,
                        const void *named)
{
    CUcontext context = cache->context;
    uint32_t id = source->stream(stream, flags, &context);
    if (stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD)
        flags = stream == CU_STREAM_LEGACY ? QUEUE_LEGACY_DEFAULT : QUEUE_BLOCKING;
    if (!id || !flags)
        return id;
    struct green green = green_find(named ? named : cache->context);
    uint16_t device = context == cache->context ? cache->device : device_of(context);
    define_queue(id, green.number ? green.device : device, flags, green.number);
    return id;
}

static CUstream named_stream(CUstream stream, bool per_thread)
{
    return stream ? stream : per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

/* A default stream has a place to itself, since each look-up of one writes a record. */
static size_t place_of_stream(CUstream stream)
{
    if (stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD)
        return stream == CU_STREAM_PER_THREAD;
    return 2 + map_mix((uintptr_t)stream) % HANDLE_CACHE_SIZE;
}

/* Its own place, or a free one near it, or else the last of those. */
static size_t place_of_kernel(const struct handle_cache *cache, const void *key)
{
    size_t place = map_mix((uintptr_t)key) % (KERNEL_CACHE_SIZE - KERNEL_CACHE_REACH);
    size_t last = place + KERNEL_CACHE_REACH;
    while (place < last && cache->kernels[place].key && cache->kernels[place].key != key)
        place++;
    return place;
}

/* `flags` are those of a stream that has just been made, or 0. */
static uint32_t stream_id(struct handle_cache *cache, CUstream stream, uint32_t flags,
                          const void *green)
{
    struct known_stream *known = &cache->streams[place_of_stream(stream)];
    uint32_t now = atomic_load_explicit(epoch_of(stream), memory_order_acquire);
    if (flags || known->handle != stream || known->epoch != now || !known->id)
        *known = (struct known_stream){stream, now, look_up(cache, stream, flags, green)};
    return known->id;
}

uint32_t handles_stream(struct handle_cache *cache, CUstream stream, bool per_thread)
{
    return stream_id(cache, named_stream(stream, per_thread), 0, NULL);
}

uint32_t handles_define_stream(struct handle_cache *cache, CUstream stream, unsigned flags,
                               const void *green)
{
    return stream_id(cache, stream,
                     flags & CU_STREAM_NON_BLOCKING ? QUEUE_NON_BLOCKING : QUEUE_BLOCKING, green);
}

void handles_note_context(struct record_call *call, void *context)
{
    struct green green = green_find(context);
    uint16_t device = green.number ? green.device : device_of(context);
    call->device = device ? device : call->device;
    call->bytes = green.number;
}

/* A thread's cache may be too small, and finding a name takes microseconds. */
static uint32_t shared_kernel_id(const void *key, const char *(*name_of)(const void *key))
{
    uint32_t id = (uint32_t)shared_map_get(&kernel_names, (uintptr_t)key);
    if (!id) {
        id = probe_string(name_of(key));
        shared_map_put(&kernel_names, (uintptr_t)key, id);
    }
    return id;
}

static inline uint32_t kernel_id(struct handle_cache *cache, const void *key,
                                 const char *(*name_of)(const void *key))
{
    size_t index = place_of_kernel(cache, key);
    if (cache->kernels[index].key != key) {
        cache->kernels[index].key = key;
        cache->kernels[index].id = shared_kernel_id(key, name_of);
    }
    return cache->kernels[index].id;
}

static const char *name_itself(const void *name)
{
    return name;
}

uint32_t handles_kernel(struct handle_cache *cache, const char *name)
{
    return kernel_id(cache, name, name_itself);
}

/* A launch takes either kind of handle. In CUPTI's callbacks the driver is left alone. */
static const char *name_from_driver(const void *kernel)
{
    const char *name = NULL;
    if (cupti.subscribed || !driver.function_name || !driver.kernel_name)
        return NULL;
    bool known = driver.function_name(&name, kernel) == CUDA_SUCCESS ||
                 driver.kernel_name(&name, kernel) == CUDA_SUCCESS;
    return known ? name : NULL;
}

uint32_t handles_launched_kernel(struct handle_cache *cache, const void *kernel)
{
    return kernel_id(cache, kernel, name_from_driver);
}

bool handles_recall(const struct handle_cache *cache, CUcontext context, bool per_thread,
                    const struct arguments *arguments, struct recalled *ids)
{
    if (cache->context != context || cache->epoch != epoch)
        return false;
    *ids = (struct recalled){.device = cache->device};
    if (arguments->on_stream) {
        CUstream stream = named_stream(arguments->stream, per_thread);
        const struct known_stream *known = &cache->streams[place_of_stream(stream)];
        if (known->handle != stream || known->epoch != *epoch_of(stream) || !known->id)
            return false;
        ids->stream = known->id;
    }
    if (!arguments->kernel)
        return true;
    size_t place = place_of_kernel(cache, arguments->kernel);
    ids->kernel = cache->kernels[place].id;
    return cache->kernels[place].key == arguments->kernel;
}

void handles_forget_stream(CUstream stream)
{
    ++*epoch_of(stream);
}

void handles_forget_all(void)
{
    shared_map_clear(&kernel_names);
    epoch++;
}

void handles_define_event(uint64_t event, unsigned flags)
{
    if (flags & CU_EVENT_BLOCKING_SYNC)
        any_event_sleeps = true;
    if (any_event_sleeps)
        shared_map_put(&sleeping_events, event, flags & CU_EVENT_BLOCKING_SYNC);
}

bool handles_event_sleeps(uint64_t event)
{
    return any_event_sleeps && shared_map_get(&sleeping_events, event);
}

static uint32_t attribute_of(int number, CUdevice_attribute attribute)
{
    int value = 0;
    if (driver.device_attribute)
        driver.device_attribute(&value, attribute, number);
    return (uint32_t)value;
}

static void define_limits(int number)
{
#define LIMIT(name) attribute_of(number, CU_DEVICE_ATTRIBUTE_MAX_##name##_PER_MULTIPROCESSOR)
    struct record_limits limits = {
        .device = (uint16_t)(number + 1),
        .multiprocessors = attribute_of(number, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
        .blocks = LIMIT(BLOCKS),
        .threads = LIMIT(THREADS),
        .registers = LIMIT(REGISTERS),
        .shared_bytes = LIMIT(SHARED_MEMORY)};
    probe_define(RECORD_LIMITS, &limits, sizeof limits);
}

void handles_describe_devices(void)
{
    static _Atomic uint64_t named;
    uint64_t seen = devices_seen;
    uint64_t unnamed = seen & ~named ? seen & ~atomic_fetch_or(&named, seen) : 0;
    for (int number = 0; unnamed && number < DEVICE_LIMIT && driver.device_name; number++) {
        char name[256] = "";
        if (!(unnamed >> number & 1) || driver.device_name(name, sizeof name - 1, number))
            continue;
        struct record_device device = {
            .name = probe_string(name), .id = (uint16_t)(number + 1), .number = (uint32_t)number};
        probe_define(RECORD_DEVICE, &device, sizeof device);
        define_limits(number);
        runtime_note_device(number);
    }
}
