/* Each finding's title and fix. A fix that changes ordering says so. */
#include <stdio.h>
#include <string.h>

#include "explain/evidence.h"
#include "model/site.h"
#include "model/site_python.h"

enum when {
    ALWAYS,
    OPENCL,
    IN_LOOP,
    PAID_AGAIN,
    NO_CACHE,
    LAUNCH_BLOCKING,
    ONE_VALUE,
    TINY,
    FAILED_START,
    LATE_EVENT,
    SUSPECT_EVENT,
    THROUGH_EVENT,
    THROUGH_DEFAULT_STREAM,
    WITH_DETAIL,
    WITH_KIND,
};

/* A copy of up to this many bytes reads a result, and moves no real data. */
enum {
    LARGEST_VALUE = 64
};

struct advice {
    enum cause cause;
    enum when when;
    int value; /* the detail or the function's kind */
    const char *title;
    const char *fix;
};

/* The first row that fits is taken. Every cause ends with a row that always does. */
static const struct advice ADVICE[] = {
    {CAUSE_DEVICE_WORK, LATE_EVENT, 0, "Waiting for a later frame as well",
     "Make each frame's event when the frame is sent, and pass it on with the frame, as "
     "unstall_handoff_send() does. The stages then overlap, so each frame needs its own buffer."},
    {CAUSE_DEVICE_WORK, SUSPECT_EVENT, 0, "Perhaps waiting for a later frame as well",
     "Check which frame the consumer reads. If it is the earlier one, make each frame's event when "
     "the frame is sent, as unstall_handoff_send() does; each frame then needs its own buffer."},
    {CAUSE_DEVICE_WORK, THROUGH_EVENT, 0, "Waiting for work on another queue",
     "The wait covers all that was queued before the event. Start that work sooner, or make the "
     "event earlier if the data allows."},
    {CAUSE_DEVICE_WORK, THROUGH_DEFAULT_STREAM, 0, "Waiting for work behind the default stream",
     "Keep work off the default stream, or create streams with cudaStreamNonBlocking. That removes "
     "an ordering, and exposes any race that it hid: add events where the data needs them."},
    {CAUSE_DEVICE_WORK, ALWAYS, 0, "Waiting for the device",
     "The call is as slow as the work ahead of it. Speed that work up, or wait later and less "
     "often; the results are not safe to read before the wait."},

    {CAUSE_HIDDEN_SYNC, LAUNCH_BLOCKING, 0, "Every launch waits for its kernel",
     "Unset CUDA_LAUNCH_BLOCKING. Errors then show at a later call."},
    {CAUSE_HIDDEN_SYNC, WITH_KIND, API_FREE, "A free waits for the whole device",
     "Keep the block and reuse it, or use cudaFreeAsync() or unstall_arena_allocate(). Code that "
     "relied on this wait then needs one of its own."},
    {CAUSE_HIDDEN_SYNC, WITH_KIND, API_UNPIN, "Releasing pinned memory waits for the whole device",
     "Keep the buffer and reuse it once its copies have ended, or use unstall_pinned_acquire(), "
     "which releases in stream order."},
    {CAUSE_HIDDEN_SYNC, ALWAYS, 0, "A hidden wait for the device",
     "Make this call before the work is queued, or after it has ended. Code that relied on this "
     "wait then needs one of its own."},

    {CAUSE_QUEUE_FULL, ALWAYS, 0, "The launch queue is full",
     "Harmless, unless this thread has other work: the device is the bottleneck. A larger queue "
     "only moves the wait, and can hang programs whose ranks wait for each other."},
    {CAUSE_DEVICE_GAP, WITH_DETAIL, DETAIL_USER_EVENT, "Waiting for a user event",
     "Set the event sooner, or enqueue the work that depends on it later."},
    {CAUSE_DEVICE_GAP, ALWAYS, 0, "Dead time between operations",
     "Queue fewer and larger operations, or launch them as a graph."},
    {CAUSE_CONTENTION, ALWAYS, 0, "Unrelated work had the device",
     "Give the urgent queue a higher priority, or cut the other work into smaller pieces. The "
     "other work then ends later."},
    {CAUSE_HOST_FUNCTION, ALWAYS, 0, "Waiting for a host function in the queue",
     "Have the function only hand its work to another thread. Later work in the queue then no "
     "longer waits for that work."},
    {CAUSE_WAKE_UP, WITH_DETAIL, DETAIL_SLEEP, "Waking from sleep after each wait",
     "Wait less often, or spin with cudaDeviceScheduleSpin, which keeps a CPU core busy."},
    {CAUSE_WAKE_UP, ALWAYS, 0, "Returning from waits", "Wait less often."},

    {CAUSE_TRANSFER, TINY, 0, "Blocking copies of a few bytes",
     "The time is each copy's fixed cost, and not its size. Copy less often, and more at once."},
    {CAUSE_TRANSFER, OPENCL, 0, "A blocking copy",
     "Move fewer bytes, or overlap the copy with other work: unstall_channel_create() picks the "
     "fastest route. The data is not safe to use until the copy has ended."},
    {CAUSE_TRANSFER, ALWAYS, 0, "A blocking copy",
     "Move fewer bytes, or copy asynchronously beside other work. The data is not safe to use "
     "until "
     "the copy has ended."},
    {CAUSE_PAGEABLE_COPY, ONE_VALUE, 0, "Reading a small value waits for the device",
     "The copy is tiny, and its time is the work ahead of it. Read the value less often, or copy "
     "it to pinned memory and look at it later, after a wait."},
    {CAUSE_PAGEABLE_COPY, ALWAYS, 0, "Copying with pageable host memory",
     "Copy through pinned memory that is allocated once: unstall_pinned_acquire(), or pin_memory "
     "in "
     "PyTorch. An async copy then returns at once, so wait for it before touching the buffer."},
    {CAUSE_MAP_COPY, ALWAYS, 0, "A map or unmap that copies",
     "Map a buffer instead of an image, with CL_MAP_WRITE_INVALIDATE_REGION if you overwrite it "
     "all "
     "(its old contents are then lost), or let unstall_channel_create() measure the routes."},
    {CAUSE_PAGE_FAULT, WITH_DETAIL, DETAIL_MIGRATION, "Managed memory migrates",
     "Prefetch it with cudaMemPrefetchAsync() well before its use, or keep it on the device."},
    {CAUSE_PAGE_FAULT, ALWAYS, 0, "Page faults during a copy",
     "Reuse the host buffer instead of allocating a new one, or use unstall_pinned_acquire()."},
    {CAUSE_PINNING, IN_LOOP, 0, "Pinning host memory again and again",
     "Pin once and reuse the buffer after its copies have ended, or use unstall_pinned_acquire()."},
    {CAUSE_PINNING, ALWAYS, 0, "Pinning host memory",
     "Pin less, or use unstall_pinned_acquire(), which faults in huge pages outside the driver. "
     "unstall doctor measures each method on this machine."},
    {CAUSE_ALLOCATION, WITH_DETAIL, DETAIL_POOL_TRIM, "A memory pool is emptied at each wait",
     "Raise the pool's cudaMemPoolAttrReleaseThreshold. The process then keeps that memory."},
    {CAUSE_ALLOCATION, OPENCL, 0, "Creating or releasing memory objects",
     "Create each object once, and reuse it after the commands on it have ended."},
    {CAUSE_ALLOCATION, WITH_KIND, API_ALLOCATE_ASYNC, "A memory pool grows",
     "Raise the pool's cudaMemPoolAttrReleaseThreshold, so that it grows once, or use "
     "unstall_arena_allocate(). The process then keeps that memory."},
    {CAUSE_ALLOCATION, IN_LOOP, 0, "Allocating and freeing device memory again and again",
     "Allocate once and reuse, library handles too, or use unstall_arena_allocate()."},
    {CAUSE_ALLOCATION, ALWAYS, 0, "Allocating or freeing device memory",
     "Allocate one block early and divide it, as unstall_arena_allocate() does."},

    {CAUSE_INIT, PAID_AGAIN, 0, "Start-up is paid more than once",
     "Keep the context alive instead of resetting or destroying it; unstall_warm_start() holds it "
     "across unloading a library. Its memory then stays allocated."},
    {CAUSE_INIT, WITH_DETAIL, DETAIL_RELEASE, "Destroying a context",
     "Destroy it only as the program ends, where nobody waits for it."},
    {CAUSE_INIT, OPENCL, 0, "Starting the OpenCL runtime",
     "Create the context on another thread while the program does its other start-up work."},
    {CAUSE_INIT, ALWAYS, 0, "Starting CUDA",
     "Start it in the background while the program does its other start-up work: "
     "unstall_warm_start()."},
    {CAUSE_MODULE_LOAD, PAID_AGAIN, 0, "Code is loaded more than once",
     "Keep the module, or the library that holds it, loaded."},
    {CAUSE_MODULE_LOAD, WITH_DETAIL, DETAIL_RELEASE, "Unloading code",
     "Unload it only as the program ends, where nobody waits for it."},
    {CAUSE_MODULE_LOAD, ALWAYS, 0, "Loading code",
     "Load it before it is urgent: unstall_warm_start(), a warm-up call, or "
     "CUDA_MODULE_LOADING=EAGER, which takes more memory and start-up time."},
    {CAUSE_COMPILE, PAID_AGAIN, 0, "The same code is compiled more than once",
     "Build it once, and keep the program and its kernels."},
    {CAUSE_COMPILE, OPENCL, 0, "Compiling OpenCL C",
     "Save the binary and load it with clCreateProgramWithBinary(), and launch with one work-group "
     "size. Rebuild the binary when the driver changes."},
    {CAUSE_COMPILE, NO_CACHE, 0, "Compiling PTX on every start",
     "Point CUDA_CACHE_PATH at a writable folder and unset CUDA_CACHE_DISABLE, or build machine "
     "code for this GPU with nvcc -arch."},
    {CAUSE_COMPILE, ALWAYS, 0, "Compiling PTX", "Build machine code for this GPU with nvcc -arch."},

    {CAUSE_DRIVER_LOCK, ALWAYS, 0, "Held up by another thread's call",
     "Fix the other thread's call, or make it before this thread needs the driver."},
    {CAUSE_INTEROP, WITH_KIND, API_INTEROP_SETUP, "Registering graphics resources",
     "Register each resource once and keep it, as unstall_bridge_create() does."},
    {CAUSE_INTEROP, ALWAYS, 0, "Handing resources between graphics and compute",
     "Map all of a frame's resources in one call, or use unstall_bridge_create(). Graphics must "
     "not "
     "touch them while they are mapped. Several frames in one hand-over cost less, but add "
     "latency."},
    {CAUSE_DESCHEDULED, ALWAYS, 0, "The thread had no CPU",
     "Run fewer busy threads than there are cores, or give this thread a core of its own."},
    {CAUSE_CALL_COST, FAILED_START, 0, "CUDA failed to start",
     "If the program should have found a GPU, run unstall doctor in the same environment."},
    {CAUSE_CALL_COST, ALWAYS, 0, "The ordinary cost of calls",
     "Make fewer calls: batch the work, launch it as a graph, or keep what is made each time."},
    {CAUSE_TRACER, ALWAYS, 0, "The recording's own overhead",
     "Nothing to fix: it goes away without the tracer."},
    {CAUSE_UNEXPLAINED, WITH_DETAIL, DETAIL_MISSING_RECORDS, "Behind work that was not recorded",
     "Record again with unstall run, without --light, and let the program end by itself."},
    {CAUSE_UNEXPLAINED, ALWAYS, 0, "Not explained",
     "No fix is known. unstall why shows all the evidence for one call, and unstall doctor checks "
     "the machine."},
};

static bool mostly_via(const struct finding *finding, enum via one, enum via other)
{
    int64_t ns = 0;
    ARRAY_EACH (tally, &finding->tallies) {
        if (tally->reason.via == one || tally->reason.via == other)
            add_time(&ns, tally->ns);
    }
    return ns > finding->ns / 2;
}

static bool moves_one_value(const struct facts *facts)
{
    return facts->sized && facts->bytes / facts->sized <= LARGEST_VALUE;
}

static bool fits(const struct facts *facts, const struct advice *advice)
{
    const struct finding *finding = facts->finding;
    switch (advice->when) {
    case OPENCL:
        return facts->opencl;
    case IN_LOOP:
        return facts->in_loop;
    case PAID_AGAIN:
        return facts->again;
    case NO_CACHE:
        return call_process_has(facts->model, facts->typical, PROCESS_NO_COMPILE_CACHE);
    case LAUNCH_BLOCKING:
        return facts_launch_blocking(facts);
    case ONE_VALUE:
        return moves_one_value(facts) && finding->by_detail[DETAIL_WAITING] > finding->ns / 2;
    case FAILED_START:
        return is_failed_start(facts);
    case TINY:
        return moves_one_value(facts);
    case LATE_EVENT:
        return finding->late_event != NONE && !finding->late_event_suspected;
    case SUSPECT_EVENT:
        return finding->late_event_suspected;
    case THROUGH_EVENT:
        return facts->api->kind != API_WAIT_EVENT && facts->api->kind != API_QUERY_EVENT &&
               mostly_via(finding, VIA_EVENT, VIA_WAIT_LIST);
    case THROUGH_DEFAULT_STREAM:
        return mostly_via(finding, VIA_DEFAULT_STREAM, VIA_DEFAULT_STREAM);
    case WITH_DETAIL:
        return finding->by_detail[advice->value] > finding->ns / 2;
    case WITH_KIND:
        return (int)facts->api->kind == advice->value;
    default:
        return true;
    }
}

/* Replaces the fix under a title. */
struct other_fix {
    const char *title;
    const char *fix;
};

/* OpenCL has no graphs, no stream priorities, and none of the cures for CUDA. */
static const struct other_fix IN_OPENCL[] = {
    {"A free waits for the whole device",
     "Keep the object and reuse it, or release it after its commands have ended. Code that relied "
     "on this wait then needs one of its own."},
    {"Dead time between operations",
     "Queue fewer and larger commands, and call clFlush() once they are queued."},
    {"Unrelated work had the device",
     "Queue the urgent work first, or cut the other work into smaller pieces. The other work then "
     "ends later."},
    {"Start-up is paid more than once",
     "Make the context once and keep it. Its memory then stays allocated."},
    {"Managed memory migrates",
     "Migrate the memory well before its use, or keep it on the device."},
    {"Registering graphics resources", "Make each shared object once, and keep it."},
    {"Handing resources between graphics and compute",
     "Acquire all of a frame's objects in one call. Graphics must not touch them until they are "
     "released."},
    {"The ordinary cost of calls",
     "Make fewer calls: batch the work, or keep what is made each time."},
};

/* A Python program can't call libunstall as it is. */
static const struct other_fix IN_PYTHON[] = {
    {"Waiting for the device",
     "The call is as slow as the work ahead of it. Reading a value, as .item(), .cpu(), .get() or "
     "print do, waits for all of that work: read less often, or later."},
    {"Copying with pageable host memory",
     "Use pinned memory: pin_memory=True and non_blocking=True in PyTorch, or cupyx.empty_pinned() "
     "in CuPy. The copy then returns at once, so wait for it before touching the buffer."},
    {"Page faults during a copy",
     "Copy into an array that you keep, instead of a new one each time."},
    {"Pinning host memory again and again",
     "Keep the pinned arrays and reuse them after their copies have ended."},
    {"Pinning host memory",
     "Pin less, or pin during start-up. unstall doctor measures each method on this machine."},
    {"Allocating and freeing device memory again and again",
     "Let the framework's pool keep its memory: avoid emptying its cache, and keep shapes steady."},
    {"Allocating or freeing device memory",
     "A framework's pool pays this while it grows. A warm-up step moves it out of the way."},
    {"A free waits for the whole device", "Avoid emptying the framework's memory pool, as "
                                          "torch.cuda.empty_cache() does, while work is queued."},
    {"Starting CUDA", "Make the first CUDA call on another thread while the program imports and "
                      "loads its data, but only after any fork."},
    {"Loading code",
     "Each kernel is loaded on its first use. Run a warm-up step before the work that is urgent."},
    {"The ordinary cost of calls",
     "Make fewer launches: use larger batches, or a CUDA graph, as "
     "torch.compile(mode=\"reduce-overhead\") does. A graph needs fixed shapes."},
};

static const char *fix_among(const struct other_fix *others, size_t count,
                             const struct advice *advice)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(others[i].title, advice->title) == 0)
            return others[i].fix;
    }
    return advice->fix;
}

static const char *fix_for(const struct facts *facts, const struct frame *site,
                           const struct advice *advice)
{
    if (facts->opencl)
        return fix_among(IN_OPENCL, COUNT_OF(IN_OPENCL), advice);
    if (site && site_is_python(site))
        return fix_among(IN_PYTHON, COUNT_OF(IN_PYTHON), advice);
    return advice->fix;
}

void advise(struct facts *facts)
{
    const struct advice *advice = ADVICE;
    while (advice->cause != facts->finding->cause || !fits(facts, advice))
        advice++;
    facts->finding->title = strings_intern(&facts->analysis->strings, advice->title);
    const struct frame *site =
        facts->finding->site == NONE ? NULL : &facts->model->sites.items[facts->finding->site];
    bool foreign = site && site->offset && site_is_library(&facts->model->strings, site) &&
                   advice->cause != CAUSE_TRACER && advice->cause != CAUSE_UNEXPLAINED;
    const char *fix = fix_for(facts, site, advice);
    char with_owner[1024];
    if (foreign) {
        snprintf(with_owner, sizeof with_owner,
                 "This is %s's own call, so only its settings or its authors can change it. %s",
                 path_base_name(model_text(facts->model, site->module)), fix);
        fix = with_owner;
    }
    facts->finding->fix = strings_intern(&facts->analysis->strings, fix);
}
