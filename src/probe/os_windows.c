/* Threads and stacks on Windows. */
#include "probe/os.h"

#include "probe/core.h"
#include "probe/readings.h"
#include "system/exit_windows.h"
#include "system/wide_windows.h"

/* Unlike a thread's key, this is told of a thread's end while its thread-local data still exists.
 */
static DWORD state_index = FLS_OUT_OF_INDEXES;
static void (*end_thread)(void *state);

static int unwind(void **addresses, int limit)
{
    return RtlCaptureStackBackTrace(1, (DWORD)limit, addresses, NULL);
}

unwinder *os_find_unwinder(void)
{
    return unwind;
}

struct stack_bounds os_stack_bounds(void)
{
    ULONG_PTR low;
    ULONG_PTR high;
    GetCurrentThreadStackLimits(&low, &high);
    return (struct stack_bounds){low, high};
}

uint32_t os_thread_id(void)
{
    return GetCurrentThreadId();
}

bool os_thread_name(struct record_thread *record)
{
    HRESULT(WINAPI * describe)
    (HANDLE, wchar_t **) =
        (__typeof__(describe))system_function(L"kernelbase.dll", "GetThreadDescription");
    wchar_t *wide = NULL;
    if (!describe || FAILED(describe(GetCurrentThread(), &wide)))
        return false;
    char *name = narrow_text(wide);
    LocalFree(wide);
    snprintf(record->name, sizeof record->name, "%s", name ? name : "");
    free(name);
    return true;
}

static void WINAPI on_thread_end(void *state)
{
    if (state && !exit_has_begun())
        end_thread(state);
}

bool os_watch_thread_ends(void (*end)(void *state))
{
    end_thread = end;
    state_index = FlsAlloc(on_thread_end);
    return state_index != FLS_OUT_OF_INDEXES;
}

void os_set_thread_state(void *state)
{
    FlsSetValue(state_index, state);
}

void *os_thread_state(void)
{
    return FlsGetValue(state_index);
}

/* There is no fork, and no block. */
bool os_make_private(void *mapping, size_t size)
{
    (void)mapping;
    (void)size;
    return false;
}

/* A thread's CPU times move in ticks of 16 ms, which would mislead about most calls. */
struct thread_counters counters_read(void)
{
    return (struct thread_counters){-1, -1, -1, -1, -1, -1, -1};
}

int64_t counters_run_delay(void)
{
    return -1;
}
