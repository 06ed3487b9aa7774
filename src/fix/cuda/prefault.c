/* prefault: the driver faults in the pages that it pins or copies into one by one, and other
 * threads' launches wait meanwhile. This brings them in first, on several threads.
 *
 * It must not ask for huge pages. That splits the program's mapping, which mremap() then refuses.
 */
#include "cure/system/os.h"
#include "fix/cuda/common/captures.h"
#include "fix/cuda/common/copies.h"
#include "fix/cuda/common/crew.h"
#include "fix/cuda/common/home.h"
#include "fix/cuda/common/pages.h"
#include "fix/cuda/common/payoff.h"
#include "fix/cuda/cures.h"

/* Small pages fault in at about 0.3 ms a MiB, so a piece is well worth waking a thread. */
#define PIECE OS_HUGE_PAGE_SIZE

enum {
    PATIENCE = 8, /* ranges that could not be faulted in */
    /* The threads contend for the kernel's locks. On 16 cores, eight were slower than four. */
    MOST_THREADS = 4,
};

static struct payoff payoff = {CURE_PREFAULT, .patience = PATIENCE};

struct job {
    const char *start;
    size_t size;
    bool for_writing;
    _Atomic size_t next;
    atomic_bool has_failed;
};

static void fault_pieces(void *argument, unsigned member)
{
    (void)member;
    struct job *job = argument;
    for (size_t at; !job->has_failed && (at = atomic_fetch_add(&job->next, PIECE)) < job->size;) {
        size_t size = job->size - at < PIECE ? job->size - at : PIECE;
        if (!pages_fault_in(job->start + at, size, job->for_writing))
            job->has_failed = true;
    }
}

/* The driver may refuse a larger range at once, where faulting it in would exhaust the machine. */
static bool is_moderate(size_t size)
{
    static _Atomic uint64_t most;
    if (!most)
        most = os_memory_size() / 4;
    return size <= most;
}

static void fault_in(const void *start, size_t size, bool for_writing)
{
    LEDGER_ADD(CURE_PREFAULT, seen, 1);
    if (!is_moderate(size) || !pages_seem_absent(start, size))
        return;
    struct job job = {start, size, .for_writing = for_writing};
    crew_run(size / PIECE < MOST_THREADS ? (unsigned)(size / PIECE) : MOST_THREADS, fault_pieces,
             &job);
    if (job.has_failed) {
        payoff_lose(&payoff);
        return;
    }
    payoff_gain(&payoff);
    LEDGER_ADD(CURE_PREFAULT, helped, 1);
    LEDGER_ADD(CURE_PREFAULT, bytes, size);
}

static bool applies(size_t size)
{
    return size >= PIECE && !payoff.is_off && !captures_exist() && home_is_current();
}

static int before_registering(const struct interposer_call *call)
{
    const struct arguments_cuMemHostRegister *arguments = call->arguments;
    if (!(arguments->Flags & CU_MEMHOSTREGISTER_IOMEMORY) && applies(arguments->bytesize))
        fault_in(arguments->p, arguments->bytesize,
                 !(arguments->Flags & CU_MEMHOSTREGISTER_READ_ONLY));
    return interposer_pass_on(call);
}

static int before_copying(const struct interposer_call *call)
{
    struct copy copy = copies_read(call);
    if (copy.direction != UPLOAD && applies(copy.size) && copies_is_pageable(&copy) &&
        copy.direction == DOWNLOAD)
        fault_in((void *)(uintptr_t)copy.to, copy.size, true);
    return interposer_pass_on(call);
}

void prefault_hook(void)
{
    HOOK(cuMemHostRegister, before_registering);
    HOOK(cuMemHostRegister_v2, before_registering);
    copies_hook(before_copying);
}
