/* A thread for each pair of jobs. Starting one takes some tens of microseconds. */
#include "base/parallel.h"

#include <pthread.h>
#include <stdbool.h>

static void *run_job(void *argument)
{
    const struct job *job = argument;
    job->run(job->context);
    return NULL;
}

void parallel_run(struct job own, struct job other)
{
    pthread_t thread;
    bool has_thread = pthread_create(&thread, NULL, run_job, &other) == 0;
    run_job(&own);
    if (has_thread)
        pthread_join(thread, NULL);
    else
        run_job(&other);
}
