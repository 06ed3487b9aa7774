/* Two jobs side by side. */
#pragma once

struct job {
    void (*run)(void *context);
    void *context;
};

/* Runs `own` on this thread and `other` on a new one, and returns when both have ended. Neither may
 * write what the other uses, nor wait for it: if no thread can be had, they run in turn. */
void parallel_run(struct job own, struct job other);
