/* Reads the launches' windows, and leaves in the model only what lies in all of them. A rank whose
 * own launcher had none open would look idle. */
#include "load/recording/windows.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"

struct shared_windows windows_begin(const struct model *model)
{
    return (struct shared_windows){.start = INT64_MAX,
                                   .first_call = model->calls.count,
                                   .first_op = model->ops.count,
                                   .first_label = model->labels.count,
                                   .first_usage = model->usages.count,
                                   .first_range = model->ranges.count,
                                   .first_migration = model->migrations.count,
                                   .first_sample = model->samples.count};
}

void windows_read(struct model *model, const char *launch_path, const char *folder,
                  struct launch_load *launch)
{
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s%s", FORMAT_WINDOWS_PREFIX,
             path_base_name(launch_path) + strlen(FORMAT_LAUNCH_PREFIX));
    struct reader *reader = reader_open(folder, name);
    int64_t reached = 0;
    for (const struct record_header *record; reader && (record = reader_next(reader));) {
        const struct record_window *window = RECORD_AS(struct record_window, record);
        if (!window || record->type != RECORD_WINDOW || window->from < reached ||
            window->until < window->from)
            continue;
        ARRAY_PUSH(&launch->windows, *window);
        reached = window->until;
    }
    if (!reader || reader_damage(reader))
        model_warn(model, "%s/%s is missing or damaged, so windows are left out.", folder, name);
    reader_close(reader);
}

bool windows_hold(const struct launch_load *launch, int64_t time)
{
    uint32_t low = 0;
    for (uint32_t high = launch->windows.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (launch->windows.items[middle].until <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low < launch->windows.count && launch->windows.items[low].from <= time;
}

/* The first window that ends after this time. */
static uint32_t first_after(const window_list *windows, int64_t time)
{
    uint32_t low = 0;
    for (uint32_t high = windows->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (windows->items[middle].span.end <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint32_t window_at(const window_list *windows, int64_t time)
{
    uint32_t index = first_after(windows, time);
    return index < windows->count && windows->items[index].span.start <= time ? index : NONE;
}

static void add_overlaps(window_list *overlaps, const window_list *windows, struct window own)
{
    for (uint32_t i = first_after(windows, own.span.start);
         i < windows->count && windows->items[i].span.start < own.span.end; i++) {
        const struct window *other = &windows->items[i];
        struct window both = {
            {time_max(own.span.start, other->span.start), time_min(own.span.end, other->span.end)},
            .has_start = own.has_start && other->has_start,
            .has_end = own.has_end && other->has_end,
            .on_slowdown = own.on_slowdown || other->on_slowdown};
        /* Before its launcher starts and after it ends, a rank misses nothing. */
        if (both.has_start)
            both.span.start = time_min(own.span.start, other->span.start);
        if (both.has_end)
            both.span.end = time_max(own.span.end, other->span.end);
        ARRAY_PUSH(overlaps, both);
    }
}

void windows_share(struct shared_windows *shared, const struct launch_load *launch,
                   const struct process_load *clock)
{
    const struct launch_file *file = &launch->file;
    window_list narrowed = {0};
    ARRAY_EACH (record, &launch->windows) {
        struct window own = {.span = process_span(clock, record->from, record->until),
                             .has_start = record->reason == WINDOW_AT_START,
                             .has_end = file->end && record->until >= file->end,
                             .on_slowdown = record->reason == WINDOW_ON_SLOWDOWN};
        if (shared->launches)
            add_overlaps(&narrowed, &shared->list, own);
        else
            ARRAY_PUSH(&narrowed, own);
    }
    ARRAY_FREE(&shared->list);
    shared->list = narrowed;
    shared->launches++;
    shared->any_has_none |= !launch->windows.count;
    if (launch->windows.count && launch->windows.items[0].part > shared->dropped)
        shared->dropped = launch->windows.items[0].part - 1;
    shared->start = time_min(shared->start, process_time(clock, file->start));
    shared->last_seen = time_max(shared->last_seen, process_time(clock, file->end));
}

/* Keeps the items from `first` on whose first field, a time, lies in a window. */
#define KEEP_STARTING_INSIDE(array, first, windows)                                                \
    ((array)->count = keep_starting_inside((array)->items, first, (array)->count,                  \
                                           sizeof *(array)->items, windows))

static uint32_t keep_starting_inside(void *items, uint32_t first, uint32_t count, size_t size,
                                     const window_list *windows)
{
    uint32_t kept = first;
    for (uint32_t i = first; i < count; i++) {
        char *item = (char *)items + i * size;
        int64_t start;
        memcpy(&start, item, sizeof start);
        if (window_at(windows, start) != NONE)
            memmove((char *)items + kept++ * size, item, size);
    }
    return kept;
}

/* A host that runs ahead has work on the device from before a window, and leaves some for after. */
static void keep_ops(const struct shared_windows *shared, struct model *model)
{
    struct table windows_by_call = {0};
    for (uint32_t i = shared->first_call; i < model->calls.count; i++) {
        struct call *call = &model->calls.items[i];
        uint32_t index = window_at(&shared->list, call->span.start);
        *table_slot(&windows_by_call, call_process(model, call), call->correlation) = index;
        call->span.end = time_min(call->span.end, shared->list.items[index].span.end);
    }
    uint32_t kept = shared->first_op;
    for (uint32_t i = shared->first_op; i < model->ops.count; i++) {
        struct op op = model->ops.items[i];
        uint32_t index =
            table_get(&windows_by_call, queue_process(model, op.queue), op.correlation);
        if (index == NONE && op_is_timed(&op))
            index = window_at(&shared->list, op.span.end - 1);
        if (index == NONE)
            continue;
        struct span window = shared->list.items[index].span;
        op.span = (struct span){time_clamp(op.span.start, window.start, window.end),
                                time_clamp(op.span.end, window.start, window.end)};
        model->ops.items[kept++] = op;
    }
    model->ops.count = kept;
    table_free(&windows_by_call);
}

static void cover(struct shared_windows *shared, struct model *model)
{
    struct whole_run *run = model_whole_run(model);
    ARRAY_EACH (window, &shared->list) {
        if (!span_ns(window->span))
            continue;
        model_cover_window(model, window->span);
        run->windows++;
        run->slowdown_windows += window->on_slowdown;
        if (window->on_slowdown)
            run->last_slowdown = time_max(run->last_slowdown, window->opened - shared->start);
        shared->last_seen = time_max(shared->last_seen, window->span.end);
    }
    if (!run->windows && shared->any_was_blind)
        model_warn(model, "Each kept window was left out, since a process had no device times in "
                          "it: CUPTI was not attached, or the device had yet to reach its work.");
    if (!shared->list.count && shared->launches > 1 && !shared->any_has_none)
        model_warn(model, "The ranks have kept no window in common, as when one ends long before "
                          "another. A longer --keep may help.");
    run->dropped_windows += shared->dropped;
    run->ns = time_max(run->ns, shared->last_seen - shared->start);
    model_lack(model, EVIDENCE_ALL,
               "Recorded with --always-on, which has full detail only in its windows.");
}

bool windows_apply(struct shared_windows *shared, struct model *model)
{
    if (!shared->launches)
        return false;
    ARRAY_EACH (window, &shared->list) {
        window->opened = window->span.start;
        /* One that is still open has an end in the future. */
        if (!window->has_end)
            window->span.end = time_clamp(shared->last_seen, window->span.start, window->span.end);
    }
    uint32_t *ops = backlog_find_ops(shared, model);
    blind_skip(shared, model, ops);
    if (!seams_align(shared, model, ops))
        backlog_align(shared, model, ops);
    free(ops);
    KEEP_STARTING_INSIDE(&model->calls, shared->first_call, &shared->list);
    KEEP_STARTING_INSIDE(&model->labels, shared->first_label, &shared->list);
    KEEP_STARTING_INSIDE(&model->usages, shared->first_usage, &shared->list);
    KEEP_STARTING_INSIDE(&model->ranges, shared->first_range, &shared->list);
    KEEP_STARTING_INSIDE(&model->migrations, shared->first_migration, &shared->list);
    KEEP_STARTING_INSIDE(&model->samples, shared->first_sample, &shared->list);
    keep_ops(shared, model);
    cover(shared, model);
    ARRAY_FREE(&shared->list);
    return true;
}
