/* What --always-on adds to a probe: the totals of all calls, and a file for each part. */
#include "probe/core.h"

#include "format/records_opencl.h"

enum {
    /* A thread uses a part's file only just after finding that part the latest. */
    PART_FILES = 4,
    /* The first threads each have a stripe to themselves, which spares them atomic additions. */
    OWN_STRIPES = TOTALS_STRIPES / 2,
};

/* A label that is shorter than this would explain little of any slow call. */
static const int64_t SHORTEST_QUIET_LABEL = SLOW_CALL_NS / 4;

static struct totals_file *totals;

/* Under core_lock. */
static struct block_file part_files[PART_FILES];
static struct block_file *latest_part;

int always_on_start(void)
{
    static struct block_file file;
    void *mapping = NULL;
    latest_part = NULL;
    int failure = block_file_create(&file, core_process.folder, FORMAT_TOTALS);
    if (!failure)
        failure = file_map_reserved(file.path, 0, sizeof *totals, &mapping);
    /* A forked child has its parent's. */
    file_unmap(totals, sizeof *totals);
    totals = mapping;
    return failure;
}

static struct total *find_total(struct total *stripe, uint32_t api)
{
    for (uint32_t tried = 0; api && tried < TOTALS_PER_STRIPE - 1; tried++) {
        struct total *total = &stripe[1 + (api + tried) % (TOTALS_PER_STRIPE - 1)];
        uint32_t found = atomic_load_explicit(&total->api, memory_order_relaxed);
        if (!found && atomic_compare_exchange_strong(&total->api, &found, api))
            return total;
        if (found == api)
            return total;
    }
    return stripe;
}

static void add(_Atomic uint64_t *sum, uint64_t amount, bool is_shared)
{
    if (is_shared)
        atomic_fetch_add_explicit(sum, amount, memory_order_relaxed);
    else
        atomic_store_explicit(sum, atomic_load_explicit(sum, memory_order_relaxed) + amount,
                              memory_order_relaxed);
}

void always_on_count(uint32_t thread_number, const struct record_call *call)
{
    bool is_shared = thread_number >= OWN_STRIPES;
    size_t stripe = is_shared ? OWN_STRIPES + thread_number % OWN_STRIPES : thread_number;
    struct total *total = find_total(totals->items + stripe * TOTALS_PER_STRIPE, call->api);
    add(&total->count, 1, is_shared);
    add(&total->ns, (uint64_t)(call->end - call->start), is_shared);
    if (call->flags & CALL_NOT_READY)
        add(&total->not_ready, 1, is_shared);
}

struct block_file *always_on_part(void)
{
    KEEP_ERRNO;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&core_lock);
    uint32_t part = core_process.launch->window.part;
    if (!latest_part || latest_part->part != part) {
        latest_part = &part_files[latest_part ? (latest_part - part_files + 1) % PART_FILES : 0];
        latest_part->budget = core_process.launch;
        block_file_create_part(latest_part, core_process.folder, FORMAT_RECORDS, part);
        /* A window has opened. */
        void (*wake)(void) = core_process.records.wake_helper;
        if (wake)
            wake();
    }
    struct block_file *file = latest_part;
    pthread_mutex_unlock(&core_lock);
    pthread_setcancelstate(cancel_state, NULL);
    return file;
}

bool always_on_wants(enum record_type type, const void *record)
{
    const struct record_label *label = record;
    switch ((int)type) {
    case RECORD_LABEL:
        return label->end - label->start >= SHORTEST_QUIET_LABEL ||
               !launch_is_between_windows(core_process.launch, label->start);
    case RECORD_COST:
    case RECORD_TIMER:
    case RECORD_ALIAS:
    case RECORD_OPENCL_EVENT:
    case RECORD_OPENCL_WAITS:
    case RECORD_OPENCL_MAPPING:
    case RECORD_OPENCL_USER_EVENT_SET:
        return false;
    default:
        return true;
    }
}
