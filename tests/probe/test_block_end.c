/* A block's end wipes the calls that are open, and another thread may be ending one just then. Here
 * one thread plays both, from inside the system calls that the probe makes. */
#include "support/unit.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "format/reader.h"
#include "load/scratch.h"
#include "probe/block.h"

static struct scratch folder;
static struct record_call *open_call;
static void (*after_wipe)(void);
static void (*in_reading)(void);

static void run_once(void (**hook)(void))
{
    void (*action)(void) = *hook;
    *hook = NULL;
    if (action)
        action();
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
void *mmap(void *address, size_t size, int protection, int flags, int descriptor, off_t offset)
{
    long mapping = syscall(SYS_mmap, address, size, protection, flags, descriptor, offset);
    if (flags & MAP_FIXED)
        run_once(&after_wipe);
    return (void *)mapping; // NOLINT(performance-no-int-to-ptr)
}

int getrusage(__rusage_who_t who, struct rusage *usage)
{
    run_once(&in_reading);
    return (int)syscall(SYS_getrusage, who, usage);
}

static int begin_call_in_block(void **state)
{
    (void)state;
    char path[PATH_MAX];
    struct error error;
    assert_true(scratch_path(&folder, FORMAT_LAUNCH_PREFIX "1", path, &error));
    struct launch_file launch = {.magic = LAUNCH_MAGIC,
                                 .version = FORMAT_VERSION,
                                 .until = INT64_MAX,
                                 .size_limit = UINT64_MAX};
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_int_equal(fwrite(&launch, sizeof launch, 1, file), 1);
    assert_int_equal(fclose(file), 0);
    assert_int_equal(probe_block_prepare(path), 0);
    probe_block_open();
    open_call = probe_call_begin(probe_string("clFinish"), 1, PROBE_MAY_BE_SLOW);
    assert_non_null(open_call);
    return 0;
}

static int remove_recording(void **state)
{
    (void)state;
    scratch_remove(&folder);
    return 0;
}

/* Gives how many calls were written, and the last of them. */
static int read_calls(struct record_call *last)
{
    char path[PATH_MAX + NAME_SIZE];
    snprintf(path, sizeof path, "%s/%s%d", folder.folder, FORMAT_PROCESS_PREFIX, (int)getpid());
    struct reader *reader = reader_open(path, FORMAT_RECORDS);
    assert_non_null(reader);
    int count = 0;
    for (const struct record_header *record; (record = reader_next(reader));) {
        const struct record_call *call = RECORD_AS(struct record_call, record);
        if (!call || record->type != RECORD_CALL)
            continue;
        *last = *call;
        count++;
    }
    reader_close(reader);
    return count;
}

static void end_call(void)
{
    probe_call_end(open_call);
}

static void a_call_that_ends_just_after_the_wipe_is_not_written(void **state)
{
    (void)state;
    after_wipe = end_call;
    probe_block_release();
    assert_null(after_wipe);
    assert_int_equal(read_calls(&(struct record_call){0}), 0);
}

static void a_call_that_is_wiped_as_it_ends_is_written_whole(void **state)
{
    (void)state;
    struct record_call begun = *open_call;
    open_call->end = begun.start + SECOND;
    in_reading = probe_block_release;
    assert_int_equal(probe_call_end(open_call), begun.start + SECOND);
    assert_null(in_reading);
    struct record_call written = {0};
    assert_int_equal(read_calls(&written), 1);
    assert_int_equal(written.api, begun.api);
    assert_int_equal(written.start, begun.start);
    assert_int_equal(written.end, begun.start + SECOND);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_call_that_ends_just_after_the_wipe_is_not_written,
                                        begin_call_in_block, remove_recording),
        cmocka_unit_test_setup_teardown(a_call_that_is_wiped_as_it_ends_is_written_whole,
                                        begin_call_in_block, remove_recording),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
