/* Notices that a thread has left a call whose failure nobody reports, so that the call is not taken
 * for a stuck one: its return addresses are no longer on the thread's stack. */
#pragma once

#include "format/layout.h"
#include "probe/shortcut.h"

/* Both are for the thread that makes the call, which must forget it before it ends. Until then,
 * another thread may mark the call as failed. */
void silent_call_watch(struct record_call *call, struct stack_bounds *bounds, void *const *callers,
                       int count);
void silent_call_forget(void);

/* When it failed is unknown, so it is given no time. */
void silent_call_mark_failed(struct record_call *call);
