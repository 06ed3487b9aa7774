/* Each thread's part of the recording: its block of records, and the call that it is inside. */
#include "probe/core.h"

#include <stdlib.h>

#include "base/clock.h"
#include "probe/os.h"
#include "probe/python.h"
#include "probe/python_frames.h"
#include "probe/readings.h"
#include "probe/silent_call.h"
#include "probe/stack.h"

/* Swapping one library for another takes about this long. */
static const int64_t MODULES_AGE = 500 * MICROSECOND;

/* A call this long gets a usage record, if it is also this many times its reading's age. */
static const int64_t SLOW_CALL = 100 * MICROSECOND;
static const int64_t SLOW_CALL_PER_AGE = 2;

/* The probe's own work around a call is left out of the call. But reading the counters makes the
 * scheduler look for another thread, and allocating waits for another thread's pinning, so delays
 * that belong to the call land there. Time off the CPU beyond this is kept in the call. */
static const int64_t HELD_UP = 200 * MICROSECOND;

/* For a call with its usage and labels, so that a new block is made before it and not after. */
static const uint32_t ROOM_FOR_CALL = 512;

/* Programs often name a thread just after starting it. */
static const int64_t NAME_AGE = 100 * MILLISECOND;

struct probe_thread {
    struct writer writer;
    struct thread_slot *slot; /* in the status file if one was free, else `own_slot` */
    bool in_call;
    bool in_silent_call;
    uint32_t block; /* the rest is of use only while this is the process's */
    struct readings readings;
    int64_t modules_time;
    int64_t name_time;

    /* With --always-on. */
    uint32_t part;                             /* that of `writer` */
    uint32_t number;                           /* that of its slot, if that is in the status file */
    bool quiet;                                /* its last call began between windows */
    uint32_t lead_up_count;                    /* the quiet calls since it last wrote one */
    struct record_call lead_up[LEAD_UP_CALLS]; /* the last of those, in a ring */

    /* These come last, so that a quiet call touches one page. */
    struct record_thread name;
    struct thread_slot own_slot;
    struct python_cache python;
    struct stack_cache stacks;
};

static _Thread_local struct probe_thread *current;
static bool hears_of_ends;

/* Inlined, so that a call's record is copied with a few moves. */
__attribute__((always_inline)) static inline void
append(struct probe_thread *thread, enum record_type type, const void *record, size_t size)
{
    if (!writer_append(&thread->writer, type, record, size))
        core_note_loss(thread->writer.file);
}

static void turn_part(struct probe_thread *thread)
{
    writer_close(&thread->writer);
    thread->writer.file = always_on_part();
    thread->part = thread->writer.file->part;
    /* The part that has the name may be dropped. */
    if (*thread->name.name)
        append(thread, RECORD_THREAD, &thread->name, sizeof thread->name);
}

/* Comes before each record, or each few that belong together. */
static inline void follow_part(struct probe_thread *thread)
{
    if (thread->part != core_process.launch->window.part)
        turn_part(thread);
}

static void record_name(struct probe_thread *thread, int64_t now)
{
    struct record_thread name = {.reserved = 0};
    thread->name_time = now;
    if (!os_thread_name(&name) || strcmp(name.name, thread->name.name) == 0)
        return;
    follow_part(thread);
    thread->name = name;
    append(thread, RECORD_THREAD, &name, sizeof name);
}

static void release_thread(struct probe_thread *thread)
{
    current = NULL;
    atomic_store_explicit(&thread->slot->thread, 0, memory_order_release);
    writer_close(&thread->writer);
    stack_cache_free(&thread->stacks);
    python_cache_free(&thread->python);
    free(thread);
}

static void end_thread(void *state)
{
    struct probe_thread *thread = state;
    if (thread != current)
        return;
    probe_call_abandon();
    if (thread->in_call) {
        thread->slot->call.flags |= CALL_UNFINISHED;
        probe_call_end(&thread->slot->call);
    }
    if (thread->name_time)
        record_name(thread, 0);
    release_thread(thread);
}

__attribute__((constructor)) static void watch_thread_exits(void)
{
    hears_of_ends = os_watch_thread_ends(end_thread);
}

static struct thread_slot *take_slot(uint32_t id)
{
    struct status_file *status = core_process.status;
    for (uint32_t i = 0; i < STATUS_SLOTS; i++) {
        if (status->slots[i].thread ||
            !atomic_compare_exchange_strong(&status->slots[i].thread, &(uint32_t){0}, id))
            continue;
        uint32_t used = status->slots_used;
        while (used <= i && !atomic_compare_exchange_weak(&status->slots_used, &used, i + 1))
            ;
        status->python.threads[i].state = 0;
        return &status->slots[i];
    }
    return NULL;
}

static struct probe_thread *start_thread(void)
{
    KEEP_ERRNO;
    /* What the thread has is from an earlier block, whose last call may still be open. */
    if (current && current->in_call)
        return NULL;
    if (current)
        release_thread(current);
    uint32_t block = core_process.block;
    if (!probe_start(0))
        return NULL;
    struct probe_thread *thread = calloc(1, sizeof *thread);
    if (!thread) {
        probe_count_lost(1);
        return NULL;
    }
    thread->writer = (struct writer){.file = &core_process.records, .thread = os_thread_id()};
    thread->block = block;
    thread->slot = take_slot(thread->writer.thread);
    thread->number = thread->slot ? (uint32_t)(thread->slot - core_process.status->slots)
                                  : STATUS_SLOTS + thread->writer.thread % STATUS_SLOTS;
    if (!thread->slot)
        thread->slot = &thread->own_slot;
    if (hears_of_ends)
        os_set_thread_state(thread);
    current = thread;
    return thread;
}

static struct probe_thread *this_thread(void)
{
    struct probe_thread *thread = current;
    return thread && thread->block == core_process.block ? thread : start_thread();
}

/* The state is left allocated: a call that was open at the fork may point into it. */
void thread_forget(void)
{
    if (current)
        writer_close(&current->writer);
    current = NULL;
}

static void advance_phase(struct thread_slot *slot)
{
    uint32_t phase = atomic_load_explicit(&slot->phase, memory_order_relaxed);
    atomic_store_explicit(&slot->phase, phase + 1, memory_order_release);
}

static void close_call(struct probe_thread *thread)
{
    if (thread->in_silent_call)
        silent_call_forget();
    advance_phase(thread->slot);
    thread->in_call = thread->in_silent_call = false;
}

static int64_t take_reading(struct probe_thread *thread, int64_t now)
{
    readings_take(&thread->readings, now);
    thread->readings.time = clock_now();
    return thread->readings.time;
}

/* Gives the time that the reading took. One that was held up may have missed its own delay. */
static int64_t take_reading_at(struct probe_thread *thread, int64_t now)
{
    int64_t taken = take_reading(thread, now);
    if (taken - now >= HELD_UP)
        take_reading(thread, taken);
    return thread->readings.time - now;
}

/* Takes the reading for a call that the program made at `now`. If that was held up, it makes the
 * reading look as if it had been taken at `now`, and gives true. */
static bool read_before_call(struct probe_thread *thread, int64_t now)
{
    struct thread_counters older = thread->readings.counters;
    struct thread_counters *reading = &thread->readings.counters;
    bool is_first = !thread->readings.time;
    int64_t held = take_reading_at(thread, now);
    if (held < HELD_UP || is_first || reading->involuntary_switches == older.involuntary_switches)
        return false;
    if (reading->run_delay_ns > 0)
        reading->run_delay_ns = time_max(older.run_delay_ns, reading->run_delay_ns - held);
    reading->involuntary_switches--;
    thread->readings.time = now;
    return true;
}

static int64_t label_work(int64_t start, int64_t end)
{
    if (end - start >= PROBE_WORK_WORTH_A_LABEL)
        probe_label(LABEL_TRACER, start, end);
    return end;
}

/* After slow work of the probe's that began at `now`: when the call is to start. */
static int64_t start_after_work(struct probe_thread *thread, int64_t now, bool held_up)
{
    int64_t ready = clock_now();
    if (held_up || ready - now < HELD_UP)
        return held_up ? now : label_work(now, ready);
    struct readings before = thread->readings;
    ready = take_reading(thread, ready);
    struct thread_counters used = counters_since(&thread->readings.counters, &before.counters);
    int64_t cpu = used.user_ns + used.system_ns;
    /* Reading unwind tables from the disk is the probe's own wait. */
    if (ready - time_max(now, before.time) - cpu < HELD_UP || used.major_faults)
        return label_work(now, ready);
    thread->readings = before;
    /* From that reading until `now`, it was the program that ran. */
    probe_label(LABEL_TRACER, now, now + time_clamp(cpu - (now - before.time), 0, cpu));
    return now;
}

/* Inlined, so that it adds no frame to the stack. */
__attribute__((always_inline)) static inline uint32_t take_stack(struct probe_thread *thread,
                                                                 int64_t now, bool *worked)
{
    if (*worked || now - thread->modules_time > MODULES_AGE) {
        stack_check_modules(&thread->stacks);
        thread->modules_time = now;
        *worked = true;
    }
    uint32_t stack = stack_capture(&thread->stacks, worked);
    return stack ? python_stack(&thread->python, stack, worked) : 0;
}

struct record_call *probe_call_begin(uint32_t api, uint32_t correlation, unsigned options)
{
    struct probe_thread *thread = this_thread();
    if (thread && thread->in_silent_call)
        probe_call_abandon();
    if (!thread || thread->in_call)
        return NULL;
    int64_t now = clock_now();
    if (now < core_process.launch->from || now >= core_process.launch->until)
        return NULL;
    KEEP_ERRNO;
    thread->in_call = true;
    bool quiet = thread->quiet = launch_is_between_windows(core_process.launch, now);
    bool worked = readings_are_old(&thread->readings, now, options & PROBE_MAY_BE_SLOW);
    bool held_up = worked && read_before_call(thread, now);
    if (worked && now - thread->name_time > NAME_AGE)
        record_name(thread, now);
    if (!quiet) {
        follow_part(thread);
        if (thread->writer.room - thread->writer.used < ROOM_FOR_CALL)
            worked |= writer_next_block(&thread->writer, ROOM_FOR_CALL);
    }
    uint32_t stack = quiet && options & PROBE_IS_QUICK ? 0 : take_stack(thread, now, &worked);
    if (worked && thread->slot != &thread->own_slot)
        python_frames_publish(&core_process.status->python, thread->number);
    int64_t start = worked ? start_after_work(thread, now, held_up) : now;
    thread->slot->call = (struct record_call){.header.size = quiet,
                                              .api = api,
                                              .start = start,
                                              .correlation = correlation,
                                              .stack = stack};
    advance_phase(thread->slot);
    return &thread->slot->call;
}

static void write_slow_call(struct probe_thread *thread, struct record_call *call, bool may_extend)
{
    KEEP_ERRNO;
    struct record_usage usage = {.start = thread->readings.time};
    struct thread_counters before = thread->readings.counters;
    if (take_reading_at(thread, call->end) >= HELD_UP && may_extend)
        call->end = thread->readings.time;
    usage.end = call->end;
    usage.counters = counters_since(&thread->readings.counters, &before);
    append(thread, RECORD_CALL, call, sizeof *call);
    append(thread, RECORD_USAGE, &usage, sizeof usage);
}

/* For a quiet call that was slow. */
static void write_lead_up(struct probe_thread *thread)
{
    uint32_t end = thread->lead_up_count;
    for (uint32_t i = end < LEAD_UP_CALLS ? 0 : end - LEAD_UP_CALLS; i < end; i++)
        append(thread, RECORD_CALL, &thread->lead_up[i % LEAD_UP_CALLS], sizeof *thread->lead_up);
}

/* Counts a call of an always-on launch, and gives whether to write it. */
static bool count_call(struct probe_thread *thread, struct record_call *call)
{
    always_on_count(thread->number, call);
    if (thread->quiet && call->end - call->start < SLOW_CALL_NS) {
        thread->lead_up[thread->lead_up_count++ % LEAD_UP_CALLS] = *call;
        return false;
    }
    KEEP_ERRNO;
    follow_part(thread);
    if (thread->quiet) {
        /* The caller's frames are still there, unless the thread is ending inside the call. */
        if (!call->stack && !(call->flags & CALL_UNFINISHED))
            call->stack = take_stack(thread, call->end, &(bool){false});
        write_lead_up(thread);
    }
    thread->lead_up_count = 0;
    return true;
}

static void write_call(struct probe_thread *thread, struct record_call *call, bool may_extend)
{
    int64_t duration = call->end - call->start;
    if (duration >= SLOW_CALL)
        readings_note_slow_call(&thread->readings, call->start, call->end);
    if (duration >= SLOW_CALL &&
        duration >= SLOW_CALL_PER_AGE * (call->start - thread->readings.time))
        write_slow_call(thread, call, may_extend);
    else
        append(thread, RECORD_CALL, call, sizeof *call);
}

int64_t probe_call_end(struct record_call *call)
{
    struct probe_thread *thread = current;
    bool has_end = call->end;
    int64_t end = has_end ? call->end : clock_now();
    if (!thread || call != &thread->slot->call || !thread->in_call)
        return end; /* it began before a fork, or was abandoned */
    /* The end of a block may wipe the slot at any moment, but it changes `block` first. */
    struct record_call ended = *call;
    atomic_thread_fence(memory_order_acquire);
    call->end = ended.end = end;
    if (thread->block == core_process.block &&
        (!core_process.launch->window.part || count_call(thread, &ended)))
        write_call(thread, &ended, !has_end);
    call->end = ended.end;
    close_call(thread);
    return ended.end;
}

void probe_call_drop(struct record_call *call)
{
    struct probe_thread *thread = current;
    if (!thread || call != &thread->slot->call)
        return;
    if (call->end && core_process.launch->window.part)
        always_on_count(thread->number, call);
    close_call(thread);
}

void probe_call_may_fail_silently(void *const *callers, int count)
{
    struct probe_thread *thread = current;
    if (!thread || !thread->in_call)
        return;
    thread->in_silent_call = true;
    /* Without word of the thread's end, its stack could be read after it has gone. */
    if (hears_of_ends && os_thread_state() == thread)
        silent_call_watch(&thread->slot->call, &thread->stacks.bounds, callers, count);
}

void probe_call_abandon(void)
{
    struct probe_thread *thread = current;
    if (!thread || !thread->in_silent_call)
        return;
    silent_call_forget();
    silent_call_mark_failed(&thread->slot->call);
    probe_call_end(&thread->slot->call);
}

uint32_t probe_next_correlation(void)
{
    static _Atomic uint32_t last;
    return (atomic_fetch_add_explicit(&last, 1, memory_order_relaxed) + 1) | ID_OPENCL;
}

void probe_write(enum record_type type, const void *record, size_t size)
{
    struct probe_thread *thread = this_thread();
    if (!thread || (thread->quiet && !always_on_wants(type, record)))
        return;
    follow_part(thread);
    append(thread, type, record, size);
}

void probe_label(enum label_kind kind, int64_t start, int64_t end)
{
    struct record_label label = {
        .kind = kind, .start = start, .end = end, .thread = probe_thread_id()};
    probe_write(RECORD_LABEL, &label, sizeof label);
}

void probe_range(uint32_t thread_id, int64_t start, int64_t end, const char *name)
{
    struct probe_thread *thread = this_thread();
    if (!thread || end < core_process.launch->from || start >= core_process.launch->until ||
        launch_is_between_windows(core_process.launch, end))
        return;
    follow_part(thread);
    struct record_range range = {.thread = thread_id, .start = start, .end = end};
    if (!writer_append_text(&thread->writer, RECORD_RANGE, &range, sizeof range, name,
                            strlen(name)))
        core_note_loss(thread->writer.file);
}

uint32_t probe_thread_id(void)
{
    const struct probe_thread *thread = this_thread();
    return thread ? thread->writer.thread : 0;
}
