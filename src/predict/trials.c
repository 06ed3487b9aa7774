/* Runs a set of replays, on two threads that take turns. */
#include "base/parallel.h"
#include "predict/plan.h"

struct worker {
    const struct plan *plan;
    struct trial *trials;
    uint32_t count;
    uint32_t number;
    struct timetable *timetable;
};

static void work(void *context)
{
    const struct worker *worker = context;
    uint32_t turn = 0;
    for (struct trial *trial = worker->trials; trial < worker->trials + worker->count; trial++) {
        for (int follow = 0; follow <= (worker->plan->has_guesses && !trial->traced); follow++) {
            struct scenario scenario = {trial->fixed, !trial->traced, follow};
            if (turn++ % TRIAL_THREADS == worker->number)
                trial->lengths[follow] = replay(worker->plan, scenario, worker->timetable);
        }
    }
}

void run_trials(const struct plan *plan, struct trial *trials, uint32_t count,
                struct timetable timetables[TRIAL_THREADS])
{
    struct worker own = {plan, trials, count, 0, &timetables[0]};
    struct worker other = {plan, trials, count, 1, &timetables[1]};
    parallel_run((struct job){work, &own}, (struct job){work, &other});
    for (uint32_t i = 0; i < count && !plan->has_guesses; i++)
        trials[i].lengths[1] = trials[i].lengths[0];
}
