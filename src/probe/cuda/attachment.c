/* CUPTI is attached and detached only while no graph is being captured and no call is running. If
 * no such moment comes, a window has no device times, or CUPTI stays and measures nothing.
 *
 * Both also wait for all queued work, for seconds if the host runs ahead, and stop every launch
 * meanwhile. So the device must be idle too. Where it seldom is, the host has time to spare for an
 * attached CUPTI.
 *
 * It stays for good once graphs are in use. With CUDA 13.0, detaching beside them made later
 * launches fail with error 719, even from an idle device. */
#include "probe/cuda/attachment.h"

#include <errno.h>
#include <stdlib.h>

#include "base/clock.h"
#include "probe/cuda/activity.h"
#include "probe/cuda/buffers.h"
#include "probe/cuda/capture.h"
#include "probe/cuda/gate.h"
#include "probe/cuda/inject.h"
#include "probe/cuda/library.h"
#include "probe/cuda/measuring.h"
#include "probe/cuda/queued.h"
#include "probe/cuda/translation.h"

#define VARIABLE_DETACHMENTS "UNSTALL_CUDA_DETACHMENTS"

enum {
    /* CUDA 12.6's. PyTorch found that older ones crash if they are detached beside graphs. */
    FIRST_VERSION_THAT_DETACHES = 24,
    /* CUDA 13 has under 900. */
    ID_LIMIT = 2048,
    /* A harmless call, for the sake of its callback. */
    DETACHING_CALL = CUPTI_DRIVER_TRACE_CBID_cuDeviceGetName,
    /* After this many failures to attach, CUPTI comes when it can, and stays. */
    TRIES_TO_ATTACH = 8,
    /* After this many to detach, the next try is over a second away. */
    QUICK_TRIES = 8,
    /* Fewer may only mean that this thread was kept from running. */
    OVERRUNS_TO_STAY = 3,
    /* With CUDA 13.0, a process grows by about 50 KiB each time that CUPTI comes and goes. */
    MOST_DETACHMENTS = 10000,
};

/* How long a window's device work is given to end. */
static const int64_t LONGEST_LINGERING = 2 * SECOND;

static _Atomic bool has_started;

/* The rest belongs to the flusher's thread from then on. */
static bool can_detach;
static bool was_in_window;
static int64_t window_closed;
static bool is_refused; /* in this window */
static bool is_hard_to_attach;
static bool is_half_attached;
static long long detachments_left;

static _Thread_local bool is_detaching;

bool attachment_takes_callback(CUpti_CallbackId id, const CUpti_CallbackData *call)
{
    if (id == DETACHING_CALL && is_detaching && call->callbackSite == CUPTI_API_EXIT)
        cupti.attached = cupti.Finalize() != CUPTI_SUCCESS; /* NVIDIA asks for it to be here */
    return id == DETACHING_CALL;
}

static void CUPTIAPI on_callback(void *context, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                 const void *data)
{
    (void)context;
    (void)domain;
    int saved_errno = errno;
    if (!attachment_takes_callback(id, data))
        translation_learn(data);
    errno = saved_errno;
}

/* Whether CUPTI's records may refer to a call of this function. */
static bool needs_callback(const char *name)
{
    const struct catalogue_row *row = catalogue_find(name);
    enum api_kind kind = row ? row->kind : API_OTHER;
    return kind == API_LAUNCH || kind == API_GRAPH_LAUNCH || kind == API_COPY ||
           kind == API_MEMSET || kind == API_MODULE_LOAD || kind == API_COMPILE;
}

static void enable_callbacks(void)
{
    const CUpti_CallbackDomain domain = CUPTI_CB_DOMAIN_DRIVER_API;
    for (CUpti_CallbackId id = 1; id < ID_LIMIT; id++) {
        const char *name = NULL;
        if (cupti.GetCallbackName(domain, id, &name) == CUPTI_SUCCESS && name &&
            (id == DETACHING_CALL || needs_callback(name)))
            cupti.EnableCallback(1, cupti.subscriber, domain, id);
    }
}

static bool subscribe(void)
{
    static bool warned;
    CUptiResult result = cupti.Subscribe(&cupti.subscriber, on_callback, NULL);
    if (result == CUPTI_SUCCESS)
        return true;
    if (!warned)
        probe_warn("CUPTI refused with %s, so windows were left out. Another profiler in the "
                   "program may hold it.",
                   library_result_text(result));
    warned = is_refused = true;
    return false;
}

/* If subscribing takes so long that the gate opens, the rest is left to the next try. */
static bool attach(void)
{
    static bool was_attached;
    is_half_attached = is_half_attached || subscribe();
    if (!is_half_attached || !gate_prolong())
        return false;
    is_half_attached = false;
    cupti.attached = true;
    translation_renew();
    enable_callbacks();
    activity_prepare();
    measuring_set(true);
    if (!was_attached)
        inject_renew_exit_handler();
    was_attached = true;
    return true;
}

void attachment_adopt(void)
{
    cupti.EnableCallback(1, cupti.subscriber, CUPTI_CB_DOMAIN_DRIVER_API, DETACHING_CALL);
    cupti.attached = true;
}

bool attachment_can_detach(void)
{
    uint32_t version = 0;
    return cupti.Finalize && cupti.GetVersion && driver.device_name &&
           cupti.GetVersion(&version) == CUPTI_SUCCESS && version >= FIRST_VERSION_THAT_DETACHES;
}

bool attachment_detach(void)
{
    if (functions_have_used_graphs())
        return false;
    char name[2];
    activity_flush(true);
    if (!gate_prolong())
        return false;
    is_detaching = true;
    driver.device_name(name, sizeof name, 0);
    is_detaching = false;
    can_detach = !cupti.attached;
    if (can_detach) {
        detachments_left--;
        measuring_forget();
        buffers_write_off();
    }
    return can_detach;
}

static long long allowed_detachments(void)
{
    const char *text = secure_getenv(VARIABLE_DETACHMENTS);
    if (!text || !*text)
        return MOST_DETACHMENTS;
    char *end;
    long long count = strtoll(text, &end, 10);
    if (!*end && count >= 0)
        return count;
    probe_warn(VARIABLE_DETACHMENTS " is not a count, so it was taken to be %d.", MOST_DETACHMENTS);
    return MOST_DETACHMENTS;
}

void attachment_start(void)
{
    detachments_left = allowed_detachments();
    can_detach = attachment_can_detach();
    was_in_window = !launch_is_between_windows(probe_launch(), clock_now());
    if (was_in_window)
        attach();
    has_started = true;
}

static bool has_work_ended(void)
{
    activity_flush(false);
    return !buffers_are_out() || clock_now() > window_closed + LONGEST_LINGERING;
}

static bool is_device_idle(void)
{
    return !capture_is_open() && !queued_has_work();
}

/* A wait has no callback, so one that is running can't upset CUPTI's count of them. */
static struct gate_change attaching = {is_device_idle, attach, .watches_waits = true,
                                       .longest_hold = MEASURING_LONGEST_HOLD};
static struct gate_change detaching = {is_device_idle, attachment_detach,
                                       .longest_hold = 2 * MILLISECOND};

static const char *reason_to_stay(void)
{
    if (functions_have_used_graphs())
        return "graphs that it has seen would fail without it";
    if (gate_overruns() >= OVERRUNS_TO_STAY)
        return "attaching or detaching it took too long here";
    if (detachments_left <= 0)
        return "each detaching leaves some memory behind, and " VARIABLE_DETACHMENTS " are used up";
    return queued_has_hidden_streams()
               ? "work in a per-thread default stream could hold its detaching up"
               : NULL;
}

static void try_to_attach(void)
{
    if (is_refused || capture_is_open())
        return;
    /* A wait is the only sign of work in a stream that can't be asked. */
    attaching.ignores_waits = !queued_has_hidden_streams();
    gate_try(&attaching);
    if (is_refused)
        attaching.failures = 0;
    if (is_hard_to_attach || attaching.failures < TRIES_TO_ATTACH)
        return;
    is_hard_to_attach = true;
    can_detach = false;
    probe_warn("Windows were left out, since the device or the driver was never idle for CUPTI to "
               "attach. At the first such moment it attaches for good, which slows launches.");
}

bool attachment_follow(bool in_window)
{
    if (!has_started)
        return false;
    if (in_window != was_in_window) {
        attaching.next_try = detaching.next_try = detaching.failures = 0;
        window_closed = clock_now();
        is_refused = false;
    }
    was_in_window = in_window;
    if (!cupti.attached && (in_window || is_hard_to_attach || is_half_attached))
        try_to_attach();
    if (can_detach && cupti.attached && reason_to_stay()) {
        can_detach = false;
        probe_warn("CUPTI stayed attached between windows, since %s. That slows launches, and "
                   "shuts other profilers out.",
                   reason_to_stay());
    }
    if (cupti.attached && in_window && !measuring_is_on() && !buffers_are_out())
        translation_forget_streams();
    bool follows = !cupti.attached || measuring_switch(in_window);
    bool is_to_go = !in_window && cupti.attached && can_detach;
    if (is_to_go && follows && clock_now() >= detaching.next_try && has_work_ended())
        gate_try(&detaching);
    if (!cupti.attached && !in_window)
        probe_note_flush(clock_now());
    return in_window || !follows || (is_to_go && detaching.failures < QUICK_TRIES);
}
