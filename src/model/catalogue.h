/* What each CUDA, HIP and OpenCL function is. The rows are in catalogue_*.def, as API(name, kind,
 * traits, arguments...). Only the probes read the arguments, so this header is safe to include in
 * one. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum api_kind {
    API_OTHER,
    API_GETTER, /* reads or sets a little host state */
    API_LAUNCH,
    API_GRAPH_LAUNCH,
    API_HOST_FUNCTION,
    API_COPY,
    API_MEMSET,
    API_PREFETCH,
    API_MAP,
    API_UNMAP,
    API_WAIT_QUEUE,
    API_WAIT_EVENT,
    API_WAIT_DEVICE,
    API_QUERY_QUEUE,
    API_QUERY_EVENT,
    API_EVENT_RECORD,
    API_QUEUE_WAIT_EVENT,
    API_MARKER,
    API_BARRIER,
    API_FLUSH,
    API_ALLOCATE,
    API_FREE,
    API_ALLOCATE_ASYNC,
    API_FREE_ASYNC,
    API_PIN,
    API_UNPIN,
    API_DRIVER_START,
    API_CONTEXT_CREATE,
    API_CONTEXT_DESTROY,
    API_MODULE_LOAD,
    API_MODULE_UNLOAD,
    API_COMPILE,
    API_INTEROP_ACQUIRE,
    API_INTEROP_RELEASE,
    API_INTEROP_SETUP,
    API_OBJECT_CREATE, /* a queue, an event, a texture object, an executable graph */
    API_OBJECT_DESTROY,
    API_KIND_COUNT,
};

enum api_trait {
    /* Waits for its queue by contract. OpenCL decides that for each call: see CALL_BLOCKING. */
    API_BLOCKS = 1 << 0,
    /* May wait for the whole device, although nothing in its name says so. */
    API_DRAINS_DEVICE = 1 << 1,
    API_OPENCL = 1 << 2,
    /* Acts on all the streams of a context. A green context has only some of its device's. */
    API_ON_CONTEXT = 1 << 3,
    API_HIP = 1 << 4, /* for words only: the rules treat HIP as CUDA */
    /* Unlike others of its kind, it may come as often as a launch, and seldom takes longer. */
    API_QUICK = 1 << 5,
};

struct catalogue_row {
    const char *name;
    enum api_kind kind;
    unsigned traits;
};

/* The length of a name without suffixes such as _v2, _v3020, _ptsz, _spt and R0600. */
size_t catalogue_plain_length(const char *name);

/* API_OPENCL, API_HIP or 0, for a function with or without a row. */
unsigned catalogue_family(const char *name);

/* The row for a name, with or without suffixes. NULL if there is none. */
const struct catalogue_row *catalogue_find(const char *name);
