/* Notices that a thread has left a call whose failure nobody reports, so that the call is not taken
 * for a stuck one: its return addresses are no longer on the thread's stack. */
#pragma once

#include "format/layout.h"
#include "probe/shortcut.h"

/* Both are for the thread that makes the call, which must forget it before it ends. */
void silent_call_watch(struct thread_slot *slot, struct stack_bounds *bounds, void *const *callers,
                       int count);

/* False if the slot already shows the call as over. */
bool silent_call_forget(void);
