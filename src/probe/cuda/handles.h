/* Turns the driver's handles into the recording's ids: contexts, streams and kernel names. */
#pragma once

#include "probe/cuda/functions.h"

enum {
    HANDLE_CACHE_SIZE = 16,
    KERNEL_CACHE_SIZE = 256,
    KERNEL_CACHE_REACH = 3,
};

struct known_stream {
    CUstream handle;
    uint32_t epoch;
    uint32_t id;
};

/* One thread's recent handles, which spare it a lock and a question to the source. A zeroed one is
 * empty. */
struct handle_cache {
    uint32_t epoch;
    CUcontext context;
    uint16_t device;
    struct known_stream streams[2 + HANDLE_CACHE_SIZE];
    struct {
        const void *key; /* a name's address, or a handle */
        uint32_t id;
    } kernels[KERNEL_CACHE_SIZE];
};

/* What the two ways in learn differently. Each gives 0 if it can't tell. */
struct handle_source {
    uint16_t (*device)(CUcontext context);
    /* `stream` is not NULL. `context` is the current one, and is changed to the stream's own if
     * that is known. */
    uint32_t (*stream)(CUstream stream, bool is_new, CUcontext *context);
};

/* Call it once, before any other. */
void handles_use(const struct handle_source *chosen);

/* Makes the cache good for `context`, and gives its device, or 0. Call it before the others. */
uint16_t handles_enter(struct handle_cache *cache, CUcontext context);

/* 0 for a handle that is not a stream. */
uint32_t handles_stream(struct handle_cache *cache, CUstream stream, bool per_thread);

uint32_t handles_kernel(struct handle_cache *cache, const char *name);

/* Asks the driver for the name of a function or a kernel that it has accepted. */
uint32_t handles_launched_kernel(struct handle_cache *cache, const void *kernel);

struct recalled {
    uint32_t stream;
    uint32_t kernel;
    uint16_t device;
};

/* The ids of a call's handles. False unless the cache has them all. It needs no handles_enter(). */
bool handles_recall(const struct handle_cache *cache, CUcontext context, bool per_thread,
                    const struct arguments *arguments, struct recalled *ids);

/* Records a new stream's flags, and gives its id. `green` is the context that was named, or NULL.
 */
uint32_t handles_define_stream(struct handle_cache *cache, CUstream stream, unsigned flags,
                               const void *green);

/* Gives a call the device and the green number of a context that the driver has accepted. */
void handles_note_context(struct record_call *call, void *context);

/* Call these when an address may come to mean something else: a stream's; or a context's or a
 * kernel's. */
void handles_forget_stream(CUstream stream);
void handles_forget_all(void);

/* Whether an event was made for blocking sync. */
void handles_define_event(uint64_t event, unsigned flags);
bool handles_event_sleeps(uint64_t event);

/* Records the names and limits of the devices seen so far. It calls the driver, so not from a
 * callback. */
void handles_describe_devices(void);
