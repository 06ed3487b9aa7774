/* Joins the operating system's evidence: the probe's counters, the launcher's samples of slow
 * calls, and the machine's totals. */
#include "base/clock.h"
#include "load/recording/tables.h"

/* No real counter comes near this, and sums of several can't overflow. */
static const int64_t COUNTER_LIMIT = INT64_C(1) << 50;

/* Since a reading this old, the program may have faulted in a buffer of its own. */
static const int64_t OLD_READING = MILLISECOND;

/* The samples of one call. */
struct watched {
    uint32_t thread;
    int64_t call_start;
    struct span span;
    struct thread_counters first;
    struct thread_counters last;
    string_id kernel_stack; /* the most frequent */
    uint32_t kernel_stack_count;
    uint32_t samples;
    bool used;
};

struct watch {
    ARRAY(struct watched) calls;
    struct table by_start; /* (thread, the call's start) -> calls */
    struct table counts;   /* (call, kernel stack) -> samples */
    machine_list machine;  /* with --always-on, where the launch has none */
};

static int64_t sound(int64_t counter)
{
    return counter < 0 || counter > COUNTER_LIMIT ? UNKNOWN : counter;
}

static struct usage usage_from(uint32_t thread, struct span span,
                               const struct thread_counters *counters)
{
    struct usage usage = usage_make(thread, span);
    usage.user_ns = sound(counters->user_ns);
    usage.system_ns = sound(counters->system_ns);
    usage.run_delay_ns = time_min(sound(counters->run_delay_ns), span_ns(span));
    usage.minor_faults = sound(counters->minor_faults);
    usage.major_faults = sound(counters->major_faults);
    usage.voluntary_switches = sound(counters->voluntary_switches);
    usage.involuntary_switches = sound(counters->involuntary_switches);
    /* The kernel splits CPU time by sampling, and the reading may reach outside the span. */
    int64_t cpu = usage.user_ns + usage.system_ns;
    if (usage.user_ns != UNKNOWN && usage.system_ns != UNKNOWN && cpu > span_ns(span)) {
        usage.system_ns = (int64_t)((double)usage.system_ns / (double)cpu * (double)span_ns(span));
        usage.user_ns = time_max(span_ns(span) - usage.system_ns, 0);
    }
    return usage;
}

void usage_load(struct process_load *load, const struct record_usage *record)
{
    struct span call = load->tables->last_call;
    struct span read = process_span(load, record->start, record->end);
    if (call.end != read.end)
        return; /* its call was lost */
    /* Any delay before the call began is not the call's. */
    struct thread_counters counters = record->counters;
    int64_t age = time_max(0, call.start - read.start);
    if (counters.run_delay_ns > 0)
        counters.run_delay_ns = time_max(0, counters.run_delay_ns - age);
    if (counters.system_ns > 0 && age > OLD_READING)
        counters.system_ns = time_max(0, counters.system_ns - age);
    struct usage usage = usage_from(load->thread, call, &counters);
    model_add_usage(load->model, &usage);
}

static void add_sample(struct process_load *load, struct watch *watch,
                       const struct record_sample *sample)
{
    uint32_t thread = model_thread(load->model, load->process, sample->thread);
    int64_t call_start = process_time(load, sample->call_start);
    int64_t time = time_max(process_time(load, sample->time), call_start);
    uint32_t *slot = table_slot(&watch->by_start, thread, (uint64_t)call_start);
    if (*slot == NONE)
        *slot = ARRAY_PUSH(&watch->calls, (struct watched){.thread = thread,
                                                           .call_start = call_start,
                                                           .span = {time, time},
                                                           .first = sample->counters});
    struct watched *watched = &watch->calls.items[*slot];
    watched->span.end = time_max(time, watched->span.end);
    watched->last = sample->counters;
    string_id stack =
        strings_intern(&load->model->strings, record_text_at(&sample->header, sizeof *sample));
    uint32_t *count = table_slot(&watch->counts, *slot, stack);
    *count = *count == NONE ? 1 : *count + 1;
    watched->samples++;
    if (stack && *count > watched->kernel_stack_count) {
        watched->kernel_stack = stack;
        watched->kernel_stack_count = *count;
    }
}

/* A place where the thread was seen once in a long call says nothing about that call. */
static string_id usual_kernel_stack(const struct watched *watched)
{
    return 3 * (uint64_t)watched->kernel_stack_count >= watched->samples ? watched->kernel_stack
                                                                         : 0;
}

static void take_record(struct process_load *load, struct watch *watch,
                        const struct record_header *record)
{
    const struct record_sample *sample = RECORD_AS(struct record_sample, record);
    const struct record_machine *machine = RECORD_AS(struct record_machine, record);
    if (sample && record->type == RECORD_SAMPLE && sample->time <= load->tables->cutoff)
        add_sample(load, watch, sample);
    if (machine && record->type == RECORD_MACHINE)
        ARRAY_PUSH(&watch->machine, *machine);
}

static void read_part(struct process_load *load, struct watch *watch, const char *name)
{
    struct reader *reader = reader_open(load->tables->folder, name);
    if (!reader)
        return;
    for (const struct record_header *record; (record = reader_next(reader));)
        take_record(load, watch, record);
    load->tables->damage += reader_damage(reader);
    reader_close(reader);
}

static int compare_changes(const void *left, const void *right)
{
    return COMPARE(((const struct record_machine *)left)->time,
                   ((const struct record_machine *)right)->time);
}

static void read_watch(struct process_load *load, struct watch *watch,
                       const struct record_list *records)
{
    if (records) {
        RECORD_LIST_EACH (record, records)
            take_record(load, watch, record);
    } else {
        part_list parts = process_parts(load, FORMAT_WATCH);
        ARRAY_EACH (part, &parts)
            read_part(load, watch, part->text);
        ARRAY_FREE(&parts);
    }
    ARRAY_SORT(&watch->machine, compare_changes);
}

/* The first change that was seen after `time`. */
static uint32_t first_change_after(const struct process_load *load, const machine_list *machine,
                                   int64_t time)
{
    uint32_t low = 0;
    uint32_t high = machine->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (process_time(load, machine->items[middle].time) <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* `blurred` says that the readings around the span are further apart than it is long. */
static int64_t moved(int64_t after, int64_t before, bool blurred)
{
    int64_t change = sound(counter_since(after, before));
    return blurred && change ? UNKNOWN : change;
}

static void add_machine_counters(const struct process_load *load, const machine_list *machine,
                                 struct usage *usage)
{
    uint32_t first = first_change_after(load, machine, usage->span.start);
    if (!first || !machine->items)
        return;
    const struct record_machine *changes = machine->items;
    uint32_t last = first_change_after(load, machine, usage->span.end);
    if (last == machine->count || process_time(load, changes[last].since) >= usage->span.end)
        last--;
    const struct record_machine *before = &changes[first - 1];
    const struct record_machine *after = &changes[last];
    bool blurred = span_ns(process_span(load, after->since, after->time)) > span_ns(usage->span);
    usage->compaction_stalls = moved(after->compaction_stalls, before->compaction_stalls, blurred);
    usage->reclaim_stalls = moved(after->reclaim_stalls, before->reclaim_stalls, blurred);
    usage->huge_page_faults = moved(after->huge_page_faults, before->huge_page_faults, blurred);
    usage->huge_page_fallbacks =
        moved(after->huge_page_fallbacks, before->huge_page_fallbacks, blurred);
}

void usage_add_watch(struct process_load *load, const struct record_list *records)
{
    struct model *model = load->model;
    struct watch watch = {{0}, {0}, {0}, {0}};
    read_watch(load, &watch, records);
    for (uint32_t i = load->tables->first_usage; i < model->usages.count; i++) {
        struct usage *usage = &model->usages.items[i];
        uint32_t index = table_get(&watch.by_start, usage->thread, (uint64_t)usage->span.start);
        if (index < watch.calls.count) {
            usage->kernel_stack = usual_kernel_stack(&watch.calls.items[index]);
            watch.calls.items[index].used = true;
        }
    }
    ARRAY_EACH (watched, &watch.calls) {
        if (watched->used || !span_ns(watched->span))
            continue;
        struct thread_counters counters = counters_since(&watched->last, &watched->first);
        struct usage usage = usage_from(watched->thread, watched->span, &counters);
        usage.kernel_stack = usual_kernel_stack(watched);
        model_add_usage(model, &usage);
    }
    const struct launch_load *launch = load->tables->launch;
    const machine_list *machine =
        launch && launch->machine.count ? &launch->machine : &watch.machine;
    for (uint32_t i = load->tables->first_usage; i < model->usages.count; i++)
        add_machine_counters(load, machine, &model->usages.items[i]);
    ARRAY_FREE(&watch.machine);
    ARRAY_FREE(&watch.calls);
    table_free(&watch.by_start);
    table_free(&watch.counts);
}
