/* One run of a program, whatever recorded it: host calls, device operations, and the evidence
 * around them. A loader fills it through model/build.h. After model_finish() it does not change,
 * and times are nanoseconds from the run's start, not counting any that no input covers. Indexes
 * are into the arrays of `struct model`, with NONE for unknown. */
#pragma once

#include "base/array.h"
#include "base/strings.h"
#include "base/table.h"
#include "model/catalogue.h"

/* A count or a time that was not measured. */
#define UNKNOWN INT64_C(-1)

struct span {
    int64_t start;
    int64_t end;
};

/* What a source recorded for a process. The explanation infers only what was not recorded. */
enum process_flag {
    PROCESS_HAS_START_UP = 1 << 0,       /* recorded from before the driver started */
    PROCESS_HAS_ARGUMENTS = 1 << 1,      /* every call names its queue and its event */
    PROCESS_HAS_HOST_FUNCTIONS = 1 << 2, /* host functions have operations */
    PROCESS_LACKS_KERNELS = 1 << 3,      /* no device times were asked for: --light */
    PROCESS_CUT_SHORT = 1 << 4,          /* the last device operations may be missing */
    PROCESS_LAUNCH_BLOCKING = 1 << 5,    /* CUDA_LAUNCH_BLOCKING was set */
    PROCESS_NO_COMPILE_CACHE = 1 << 6,   /* CUDA's compile cache is off, or can't be written */
    PROCESS_BLOCKING_SYNC = 1 << 7,      /* a context sleeps in its waits */
    PROCESS_ON_WINDOWS = 1 << 8,         /* where `unstall fix` does not run */
    PROCESS_BATCHES_LAUNCHES = 1 << 9,   /* WDDM: CUDA's work may wait on the host to be sent */
    PROCESS_INTERPOSED = 1 << 14,        /* its CUDA calls were seen in the driver alone */
    PROCESS_PYTORCH = 1 << 15,           /* traced by PyTorch's own profiler */
};

struct process {
    int64_t pid;
    string_id name;
    string_id host;
    int32_t rank; /* -1 outside a job */
    uint32_t flags;
    int64_t main_start; /* when main() began, after the loader and constructors; or UNKNOWN */
};

struct thread {
    uint32_t process;
    string_id name;
    int64_t id;
};

/* How many multiprocessors a device has, and what each can hold at once. 0 where unknown. */
struct device_limits {
    uint32_t multiprocessors;
    uint32_t blocks;
    uint32_t threads;
    uint32_t registers;
    uint32_t shared_bytes;
};

/* A device as one process sees it. */
struct device {
    uint32_t process;
    string_id name;
    int64_t id;
    bool opencl;
    bool shares_host_memory;
    struct device_limits limits;
};

enum queue_flag {
    QUEUE_LEGACY_DEFAULT = 1 << 0,
    QUEUE_BLOCKING = 1 << 1, /* known to be ordered with the legacy default stream */
    QUEUE_NON_BLOCKING = 1 << 2,
    QUEUE_OUT_OF_ORDER = 1 << 3,
};

/* A CUDA stream or an OpenCL command queue. */
struct queue {
    uint32_t device;
    uint32_t flags;
    int64_t id;       /* as shown to the user */
    uint32_t context; /* the number of its green context, or 0 */
};

struct api {
    string_id name; /* with no version suffix */
    enum api_kind kind;
    unsigned traits;
};

enum call_flag {
    CALL_UNFINISHED = 1 << 0, /* `end` is the last time it was known to be running */
    CALL_FAILED = 1 << 1,
    CALL_NOT_READY = 1 << 2, /* a query that found its work still running */
    CALL_BLOCKING = 1 << 3,  /* an OpenCL enqueue that was asked to block */
    CALL_CAPTURED = 1 << 4,  /* went into a graph under capture, and not to the device */
    CALL_MAP_READ = 1 << 5,
    CALL_MAP_WRITE = 1 << 6,
    CALL_MAP_INVALIDATE = 1 << 7,
    CALL_SLEEPS = 1 << 8,        /* a wait on an event made for blocking sync */
    CALL_POLLED = 1 << 9,        /* a run of `bytes` queries, which model_finish() made one wait */
    CALL_ALWAYS_BUILT = 1 << 10, /* a build whose binary the compile-once cure would not keep */
};

struct call {
    struct span span;
    /* An event, the same value in its record and in its waits; the address that is allocated,
     * pinned or freed; a `struct memory` handle; a hash of what is compiled; or the string id of
     * the kernel that a CUDA launch names. 0 if unknown. */
    uint64_t object;
    /* Or, for a graphics map or unmap, the number of resources. Until model_finish(), a call with
     * API_ON_CONTEXT has the number of its green context here, or 0 for the whole device. */
    uint64_t bytes;
    uint32_t thread;
    uint32_t queue; /* a loader may leave it NONE where the call has an operation */
    uint32_t stack;
    uint32_t correlation; /* the source's id, unique in the process; 0 if it has none */
    uint16_t api;
    uint16_t flags;
    uint32_t device; /* the thread's current device, or NONE */
};

enum op_kind {
    OP_KERNEL,
    OP_COPY,
    OP_MEMSET,
    OP_HOST_FUNCTION,
    OP_MAP,
    OP_UNMAP,
    /* An OpenCL user event. It belongs to the call that created it, has no queue, and starts and
     * ends when its status is set. */
    OP_USER_EVENT,
    /* These only order other operations. model_finish() makes them from their calls, so a loader
     * does not add them. They end when all that they follow has ended. */
    OP_MARKER,
    OP_BARRIER,
};

enum copy_direction {
    COPY_UNKNOWN,
    COPY_TO_DEVICE,
    COPY_TO_HOST,
    COPY_ON_DEVICE,
    COPY_BETWEEN_DEVICES,
    COPY_ON_HOST,
};

enum op_flag {
    OP_PAGEABLE = 1 << 0, /* a copy whose host memory is not pinned */
    OP_PINNED = 1 << 1,
    OP_MANAGED = 1 << 2,
    OP_IN_GRAPH = 1 << 3,
    OP_TIME_INFERRED = 1 << 4, /* the driver's times were fake, so these were seen from the host */
    OP_UNTIMED = 1 << 5,       /* submitted, with no times; model_finish() makes these too */
    OP_COPIED = 1 << 6,        /* a map or unmap that was measured to copy `bytes` */
    OP_COMPILED = 1 << 7,      /* the driver compiled this kernel between `ready` and its start */
};

/* How one operation came to hold up another, or a call. */
enum via {
    VIA_NONE,
    VIA_QUEUE,
    VIA_EVENT,
    VIA_DEFAULT_STREAM,
    VIA_WAIT_LIST,
    VIA_DEVICE,
};

/* What a kernel asked for, in the room of an operation's `bytes`. All 0 if unknown. Make one with
 * kernel_shape_make(). */
struct kernel_shape {
    uint32_t blocks;
    uint32_t threads : 11;      /* in a block */
    uint32_t registers : 8;     /* for a thread */
    uint32_t shared_units : 13; /* for a block, in units of SHARED_MEMORY_UNIT bytes */
};

enum {
    SHARED_MEMORY_UNIT = 128,
};

struct op {
    struct span span;
    union {
        uint64_t bytes;            /* not for a kernel */
        struct kernel_shape shape; /* for a kernel with times */
        uint32_t hold;             /* for an operation with no times: private to model/links.h */
    };
    uint32_t queue;
    string_id name; /* a kernel's demangled name; may be 0 for other kinds */
    union {
        uint32_t correlation; /* while loading: of the call that submitted it, or 0 */
        uint32_t call;        /* after model_finish(): that call, or NONE */
    };
    uint8_t kind;      /* enum op_kind */
    uint8_t direction; /* enum copy_direction */
    uint16_t flags;
};

enum label_kind {
    LABEL_TRACER,
    LABEL_QUEUE_FULL,
    LABEL_COMPILE,
    LABEL_COMPILE_CACHE, /* reading or writing the compile cache */
    LABEL_MODULE_LOAD,
    LABEL_DRIVER_START,
    LABEL_CONTEXT,
    LABEL_ALLOCATION,
    LABEL_PINNING,
    LABEL_KIND_COUNT,
};

/* A stretch of a thread's time that the driver or the tracer named itself. Labels may nest and may
 * lie outside any call. Where they overlap, the earlier kind above wins. */
struct label {
    struct span span;
    uint32_t thread;
    enum label_kind kind;
};

/* What the operating system counted for a thread over `span`: a whole call, or the part of one
 * that was watched from outside. Any number may be UNKNOWN. */
struct usage {
    struct span span;
    uint32_t thread;
    string_id kernel_stack; /* innermost first, joined by " < "; or only the system call */
    int64_t user_ns;
    int64_t system_ns;
    int64_t run_delay_ns;
    int64_t minor_faults;
    int64_t major_faults;
    int64_t voluntary_switches;
    int64_t involuntary_switches;
    /* These count the whole machine. */
    int64_t compaction_stalls;
    int64_t reclaim_stalls;
    int64_t huge_page_faults;
    int64_t huge_page_fallbacks;
};

/* Managed memory on the move: a group of faults, or the migration that they caused. */
struct migration {
    struct span span;
    uint64_t bytes;
    uint64_t faults;
    uint32_t process;
    uint32_t device_id; /* of the device whose faults caused the move, if `on_demand` */
    bool on_demand;
};

enum memory_flag {
    MEMORY_IMAGE = 1 << 0,
    MEMORY_HOST_POINTER = 1 << 1,
    MEMORY_HOST_ALLOCATED = 1 << 2,
    MEMORY_MISALIGNED = 1 << 3,
    MEMORY_USED_BY_DEVICE = 1 << 4,
    MEMORY_FROM_BUFFER = 1 << 5,
    MEMORY_COPIED_FROM_HOST = 1 << 6,
    MEMORY_GREW_PROCESS = 1 << 7, /* as it was made */
    /* The cure would not keep it: it is too large, or a destructor or another object holds it. */
    MEMORY_NEVER_KEPT = 1 << 8,
};

/* An OpenCL buffer or image. Calls on it, the one that created it included, have its handle as
 * their `object`. A handle is never reused in a process. */
struct memory {
    uint64_t handle;
    uint64_t bytes;
    uint32_t process;
    uint32_t flags;
    /* On a CPU device: the correlation of the first command to use it, and how much longer that ran
     * for faulting its pages in. 0 if unknown. */
    uint32_t first_use;
    int64_t fault_ns;
};

/* An NVTX range, an annotation or a framework's operator. */
struct range {
    struct span span;
    uint32_t thread;
    string_id name;
};

/* An interval that the program measured itself, with cudaEventElapsedTime. */
struct timer {
    uint32_t call;       /* the one that asked for the time */
    uint32_t start_call; /* the two event records, or NONE */
    uint32_t stop_call;
    int64_t ns; /* what the program was told; negative if it gave the events the other way round */
};

/* The host time that recording added around one call, apart from what LABEL_TRACER covers. These
 * are means over calls like it, so either may exceed the time that is there. */
struct tracer_cost {
    int64_t before_ns; /* between the thread's previous call and this one */
    int64_t inside_ns; /* within the call's span */
};

struct frame {
    uint64_t offset; /* in the module; 0 for Python */
    string_id function;
    string_id file;
    string_id module;
    uint32_t line;
};

/* Innermost frame first, with each inlined function as a frame of its own. */
struct stack {
    uint32_t first_frame;
    uint32_t frame_count;
    uint32_t site;          /* in `sites`: the innermost frame that is the user's; or NONE */
    string_id library_call; /* these two: see model/framework.h */
    uint8_t framework;
};

enum host_state {
    HOST_UNKNOWN,
    HOST_RUNNING, /* or ready to run, and waiting for a CPU */
    HOST_SLEEPING,
    HOST_IO,
    HOST_LOCK,
    HOST_WORKER,  /* waits for another process: a child, a pipe, a socket */
    HOST_BLOCKED, /* for anything else */
};

static inline bool host_is_asleep(enum host_state state)
{
    return state > HOST_RUNNING;
}

/* Where a thread was at one moment, inside a call or not. Samples are taken at random times, at
 * the same rate whatever the thread is doing. */
struct host_sample {
    int64_t time;
    uint32_t thread;
    uint32_t stack; /* or NONE */
    enum host_state state;
    uint32_t period; /* the mean time between samples then, which grows in a long run */
};

/* What a conclusion can rest on. */
enum evidence_kind {
    EVIDENCE_CALLS = 1 << 0,        /* every call of every process, up to the run's end */
    EVIDENCE_DEVICE_TIMES = 1 << 1, /* when all the device work ran */
    EVIDENCE_COUNTERS = 1 << 2,     /* what the operating system counted for slow calls */
    EVIDENCE_LABELS = 1 << 3, /* when the driver loaded or compiled code inside another call */
    EVIDENCE_ALL = EVIDENCE_CALLS | EVIDENCE_DEVICE_TIMES | EVIDENCE_COUNTERS | EVIDENCE_LABELS,
};

/* Evidence that an input lacks, wholly or in part. */
struct shortfall {
    unsigned evidence;
    string_id why;
};

/* The calls of one function in the whole run. */
struct api_total {
    uint16_t api;
    uint64_t count;
    int64_t ns;
};

/* One of the slowest calls in the whole run. */
struct worst_call {
    int64_t start; /* from the run's start, counting all time */
    int64_t ns;
    uint32_t process; /* in the model of the windows */
    int64_t thread_id;
    uint32_t correlation;
    uint32_t aside; /* its process in `stalls` */
};

/* What --always-on knows of the whole run. The rest of the model holds only its windows. */
struct whole_run {
    int64_t ns;
    uint32_t windows;          /* that the model holds */
    uint32_t slowdown_windows; /* of those, the ones that opened because steps had turned slow */
    int64_t last_slowdown;     /* when the last of those opened, from the run's start */
    uint64_t dropped_windows;
    bool has_backlog; /* calls from before a window stand at its start, and show no time */
    ARRAY(struct api_total) totals; /* most time first */
    ARRAY(struct worst_call) worst; /* longest first */
    /* The worst calls, each with the few before it, and with no device times. Calls that did not
     * overlap are in different processes there, since what lay between them is not known. */
    struct model *stalls;
};

struct links;
struct builder;
struct tracer_costs;

struct model {
    struct strings strings;
    ARRAY(struct process) processes;
    ARRAY(struct thread) threads;
    ARRAY(struct device) devices;
    ARRAY(struct queue) queues;
    ARRAY(struct api) apis;
    ARRAY(struct call) calls;   /* outermost only, in start order; the index is the call's id */
    ARRAY(struct op) ops;       /* in the order of submission */
    ARRAY(struct label) labels; /* these four by start */
    ARRAY(struct usage) usages;
    ARRAY(struct range) ranges;
    ARRAY(struct migration) migrations;
    ARRAY(struct host_sample) samples; /* by time */
    ARRAY(struct memory) memories;
    ARRAY(struct timer) timers; /* by call */
    ARRAY(struct frame) frames;
    ARRAY(struct frame) sites;
    ARRAY(struct stack) stacks;
    ARRAY(string_id) warnings;
    ARRAY(struct shortfall) shortfalls;
    int64_t wall_ns;
    uint64_t call_count; /* counts each query of a polled wait */
    uint64_t lost_records;
    struct whole_run *whole_run;       /* NULL without --always-on */
    struct links *links;               /* model/links.h; set by model_finish() */
    struct builder *builder;           /* NULL after model_finish() */
    struct tracer_costs *tracer_costs; /* private to model/tracer_cost.c */
};

void model_free(struct model *model);

/* What the run's calls are called: "CUDA", "HIP", "OpenCL", or several joined by "and". */
const char *model_family(const struct model *model);

/* The share of its device that a kernel can occupy at once, in (0, 1]: its blocks, against how many
 * such blocks the multiprocessors have threads, registers and shared memory for. Negative for other
 * operations, and where the shape or the device's limits are unknown. */
double op_device_share(const struct model *model, const struct op *op);

/* `call` is one of `model->calls`. Zeroes for an import. */
struct tracer_cost call_tracer_cost(const struct model *model, const struct call *call);

/* The most that recording added between two operations on a device. */
int64_t device_tracer_gap(const struct model *model, uint32_t index);

/* NULL if the inputs hold all of `needed`, a set of `enum evidence_kind`. Otherwise, a whole
 * sentence on why not. */
const char *model_shortfall(const struct model *model, unsigned needed);

static inline int64_t span_ns(struct span span)
{
    return span.end - span.start;
}

static inline const char *model_text(const struct model *model, string_id id)
{
    return strings_text(&model->strings, id);
}

static inline const struct api *call_api(const struct model *model, const struct call *call)
{
    return &model->apis.items[call->api];
}

static inline uint32_t call_process(const struct model *model, const struct call *call)
{
    return model->threads.items[call->thread].process;
}

static inline uint32_t call_site(const struct model *model, const struct call *call)
{
    return call->stack == NONE ? NONE : model->stacks.items[call->stack].site;
}

static inline enum api_kind call_kind(const struct model *model, const struct call *call)
{
    return call_api(model, call)->kind;
}

static inline bool call_process_has(const struct model *model, const struct call *call,
                                    enum process_flag flag)
{
    return model->processes.items[call_process(model, call)].flags & flag;
}

/* With --always-on, the program's start goes with its first window. */
static inline bool model_lacks_start(const struct model *model)
{
    return model->whole_run && model->whole_run->dropped_windows;
}

static inline bool model_has_backlog(const struct model *model)
{
    return model->whole_run && model->whole_run->has_backlog;
}

/* A call that does nothing but wait. */
static inline bool call_is_wait(const struct model *model, const struct call *call)
{
    enum api_kind kind = call_kind(model, call);
    return kind == API_WAIT_QUEUE || kind == API_WAIT_EVENT || kind == API_WAIT_DEVICE ||
           call->flags & CALL_POLLED;
}

/* A call that the program knows may wait. */
static inline bool call_blocks(const struct model *model, const struct call *call)
{
    return call_api(model, call)->traits & API_BLOCKS ||
           call->flags & (CALL_BLOCKING | CALL_POLLED);
}

static inline bool op_is_timed(const struct op *op)
{
    return op->kind < OP_MARKER && !(op->flags & OP_UNTIMED);
}

static inline uint32_t queue_process(const struct model *model, uint32_t queue)
{
    return model->devices.items[model->queues.items[queue].device].process;
}

static inline uint32_t op_device(const struct model *model, const struct op *op)
{
    return op->queue == NONE ? NONE : model->queues.items[op->queue].device;
}
