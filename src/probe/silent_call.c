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
    struct thread_slot *slot; /* NULL once it shows the call as over */
    struct shortcut *places;  /* or NULL */
    void *callers[CALLER_LIMIT];
    int count;
} watched;

void silent_call_watch(struct thread_slot *slot, struct stack_bounds *bounds, void *const *callers,
                       int count)
{
    KEEP_ERRNO;
    const uintptr_t *frame = __builtin_frame_address(0);
    uintptr_t reach = shortcut_reach(bounds, frame);
    pthread_mutex_lock(&lock);
    watched.slot = slot;
    watched.count = count < CALLER_LIMIT ? count : CALLER_LIMIT;
    memcpy(watched.callers, callers, (size_t)watched.count * sizeof *callers);
    watched.places = shortcut_learn(frame, reach, watched.callers, watched.count);
    pthread_mutex_unlock(&lock);
}

bool silent_call_forget(void)
{
    pthread_mutex_lock(&lock);
    bool was_shown = watched.slot;
    free(watched.places);
    watched.places = NULL;
    watched.slot = NULL;
    pthread_mutex_unlock(&lock);
    return was_shown;
}

void probe_check_silent_call(void)
{
    pthread_mutex_lock(&lock);
    if (watched.slot && watched.places &&
        !shortcut_prune(watched.places, watched.callers, watched.count)) {
        watched.slot->phase++;
        watched.slot = NULL;
    }
    pthread_mutex_unlock(&lock);
}
