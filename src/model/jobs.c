/* Counts the recorded ranks of each job, and warns of those that are missing. */
#include "model/builder.h"

void model_count_rank(struct model *model, const char *job, uint32_t size)
{
    string_id name = strings_intern(&model->strings, job);
    ARRAY_EACH (known, &model->builder->jobs) {
        if (known->name == name && known->size == size) {
            known->recorded++;
            return;
        }
    }
    ARRAY_PUSH(&model->builder->jobs, (struct job_ranks){name, size, 1});
}

void warn_of_missing_ranks(struct model *model)
{
    ARRAY_EACH (job, &model->builder->jobs) {
        if (job->recorded < job->size)
            model_warn(
                model,
                "Only %u of the job's %u ranks are in this report. If the others should be, "
                "give -o a folder that all of their hosts share, or name every host's folder.",
                job->recorded, job->size);
    }
}
