/* Keeps the places of one call's return addresses, for another thread to check. */
#include "probe/silent_call.h"

#include <stdlib.h>

#include "probe/core.h"

enum {
    CALLER_LIMIT = 32,
};

/* Protects `watched`, and keeps its thread's stack alive during a check. Takes no other lock. A
 * forked child has no such call, and never takes it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    struct record_call *call;
    struct shortcut *places; /* or NULL */
    void *callers[CALLER_LIMIT];
    int count;
} watched;

void silent_call_watch(struct record_call *call, struct stack_bounds *bounds, void *const *callers,
                       int count)
{
    KEEP_ERRNO;
    const uintptr_t *frame = __builtin_frame_address(0);
    uintptr_t reach = shortcut_reach(bounds, frame);
    pthread_mutex_lock(&lock);
    watched.call = call;
    watched.count = count < CALLER_LIMIT ? count : CALLER_LIMIT;
    memcpy(watched.callers, callers, (size_t)watched.count * sizeof *callers);
    watched.places = shortcut_learn(frame, reach, watched.callers, watched.count);
    pthread_mutex_unlock(&lock);
}

void silent_call_forget(void)
{
    pthread_mutex_lock(&lock);
    free(watched.places);
    watched.places = NULL;
    pthread_mutex_unlock(&lock);
}

void silent_call_mark_failed(struct record_call *call)
{
    call->flags |= CALL_FAILED;
    call->end = call->start;
}

void probe_check_silent_call(void)
{
    pthread_mutex_lock(&lock);
    /* The call stays in its slot, where a reader finds it if its thread never writes it. */
    if (watched.places && !shortcut_prune(watched.places, watched.callers, watched.count))
        silent_call_mark_failed(watched.call);
    pthread_mutex_unlock(&lock);
}
