/* What the CUDA and OpenCL probes share, as one library in the traced program. Every function here
 * is thread-safe, keeps errno, and never prints, exits or raises a signal. A record that can't be
 * written is counted as lost. After a fork, the child records into a folder of its own from its
 * first call, and the ids that its parent got from probe_string() still hold. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/clock.h"
#include "format/layout.h"
#include "model/model.h" /* for its enums alone: a probe links nothing of the model */

/* Prefixes the exported symbol, which may land in the program's own scope. */
#define PROBE_API(name) __asm__("unstall_" #name) __attribute__((visibility("default")))

/* A stretch of the probe's own work that is this long gets a label. Shorter ones are sampled: see
 * probe/meter.h. */
#define PROBE_WORK_WORTH_A_LABEL (20 * MICROSECOND)

/* Starts recording this process, if that has not happened yet. `family` is STATUS_CUDA,
 * STATUS_OPENCL or 0. False if the program was not started by unstall, or if nothing can be
 * written: the probe should then stay out of the way. Call it on the first use of the driver, and
 * not from a constructor, so that a process which makes no GPU call leaves no folder. */
bool probe_start(uint32_t family) PROBE_API(probe_start);

/* The launcher's settings. Valid once probe_start() has succeeded. */
const struct launch_file *probe_launch(void) PROBE_API(probe_launch);

enum probe_call_option {
    /* The call may do heavy work of its own, so the thread's counters are read right before it.
     * Without this, a slow call is measured from an older reading: see readings.h. */
    PROBE_MAY_BE_SLOW = 1 << 0,
    /* The call is of a kind that comes thousands of times a second, and seldom waits. Between the
     * windows of --always-on, its stack is taken only once it has turned out slow. */
    PROBE_IS_QUICK = 1 << 1,
};

static inline bool probe_kind_is_quick(enum api_kind kind)
{
    return kind == API_OTHER || kind == API_GETTER || kind == API_LAUNCH ||
           kind == API_GRAPH_LAUNCH || kind == API_MEMSET || kind == API_QUERY_QUEUE ||
           kind == API_QUERY_EVENT || kind == API_EVENT_RECORD || kind == API_QUEUE_WAIT_EVENT ||
           kind == API_MARKER || kind == API_BARRIER || kind == API_FLUSH;
}

/* Whether --always-on only counts this call, unless it is slow. Its details are of no use then. */
static inline bool probe_call_is_quiet(const struct record_call *call)
{
    /* An open call has no other use for its header. */
    return call->header.size;
}

/* Opens a call on this thread: takes its stack and start time, and shows it to the launcher. The
 * caller fills in the rest of the record, at any time before probe_call_end(). `api` is from
 * probe_string(). NULL if the call is not recorded: it is inside another, or outside --delay and
 * --duration. */
struct record_call *probe_call_begin(uint32_t api, uint32_t correlation, unsigned options)
    PROBE_API(probe_call_begin);

/* Writes the call, with the thread's usage if it was slow. Its end is now, unless `end` is set
 * already. Gives the end. */
int64_t probe_call_end(struct record_call *call) PROBE_API(probe_call_end);

/* Closes the call without writing it. */
void probe_call_drop(struct record_call *call) PROBE_API(probe_call_drop);

/* Says of this thread's open call that nothing will tell the probe if it fails, and that no other
 * call is made inside it. The thread's next call then abandons it. `callers` are its return
 * addresses, from its own outwards. A process has one such call at most. */
void probe_call_may_fail_silently(void *const *callers, int count)
    PROBE_API(probe_call_may_fail_silently);

/* If this thread is inside that call, writes it as failed, with no time. */
void probe_call_abandon(void) PROBE_API(probe_call_abandon);

/* On any thread: shows that call as failed, and no longer running, if its thread has left it. */
void probe_check_silent_call(void) PROBE_API(probe_check_silent_call);

/* A new correlation, with ID_OPENCL set. CUDA's come from CUPTI. */
uint32_t probe_next_correlation(void) PROBE_API(probe_next_correlation);

/* Appends a record to this thread's part of FORMAT_RECORDS, and fills in its header. It takes no
 * lock. `size` is at most RECORD_SIZE_LIMIT, and is rounded up with zeroes. What only describes a
 * quiet call is left out. */
void probe_write(enum record_type type, const void *record, size_t size) PROBE_API(probe_write);

/* The same for FORMAT_NAMES, which a loader reads first, in the order of writing. It takes a lock,
 * and the record stays in memory for forked children: use it for devices and queues, not for what
 * comes with every call. */
void probe_define(enum record_type type, const void *record, size_t size) PROBE_API(probe_define);

/* The id of a text, which is copied. 0 for NULL, or when it can't be kept. It takes a lock. */
uint32_t probe_string(const char *text) PROBE_API(probe_string);

/* Names a stretch of this thread's time. */
void probe_label(enum label_kind kind, int64_t start, int64_t end) PROBE_API(probe_label);

/* Writes a finished NVTX range or other annotation. */
void probe_range(uint32_t thread, int64_t start, int64_t end, const char *name)
    PROBE_API(probe_range);

/* For a probe with a thread of its own, which can spare the others the making of blocks. `wake` is
 * called on any thread, and must not block; the probe's thread then calls probe_prepare_block(). */
void probe_offer_help(void (*wake)(void)) PROBE_API(probe_offer_help);
void probe_prepare_block(void) PROBE_API(probe_prepare_block);

/* This thread's id, as the recording has it. */
uint32_t probe_thread_id(void) PROBE_API(probe_thread_id);

void probe_count_lost(uint64_t records) PROBE_API(probe_count_lost);

/* Sets bits of enum status_flag and of enum process_flag. */
void probe_set_flags(uint32_t status, uint32_t process) PROBE_API(probe_set_flags);

/* Says that all device work which had ended by `time` is in the recording. */
void probe_note_flush(int64_t time) PROBE_API(probe_note_flush);

/* A whole sentence for the report's warnings. */
void probe_warn(const char *format, ...) PROBE_API(probe_warn)
    __attribute__((format(printf, 1, 2)));

/* Why a probe has switched itself off, and what to do about it. The launcher prints it. */
void probe_give_up(const char *format, ...) PROBE_API(probe_give_up)
    __attribute__((format(printf, 1, 2)));
