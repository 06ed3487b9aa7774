/* The warm-up, and the conventions that every cure shares, against the stand-in driver. */
#include <stdatomic.h>

#include <unstall/warm.h>

#include "cure_test.h"
#include "system_faults.h"

static const unstall_warm_image IMAGES[] = {{"first", "code"}, {"second", "more code"}};

static unstall_warm_options everything(void)
{
    return (unstall_warm_options){.size = sizeof(unstall_warm_options),
                                  .streams = 2,
                                  .async_pool_bytes = MIB,
                                  .arena_bytes = MIB,
                                  .pinned_bytes = KIB,
                                  .modules = IMAGES,
                                  .module_count = 2};
}

static unstall_status warm_up(const unstall_warm_options *options)
{
    TRY(unstall_warm_start(options));
    return unstall_warm_wait(options->device, UNSTALL_FOREVER);
}

static int wait_for_flag(void *flag)
{
    while (!*(atomic_bool *)flag)
        os_sleep_ns(100000);
    return 0;
}

TEST(a_start_returns_before_the_work_is_done)
{
    atomic_bool go = false;
    unstall_warm_options held = {.size = sizeof held, .prepare = wait_for_flag, .argument = &go};
    char name[] = "copied";
    unstall_warm_options behind = {
        .size = sizeof behind, .modules = &(unstall_warm_image){name, "code"}, .module_count = 1};
    assert_ok(unstall_warm_start(&held));
    assert_ok(unstall_warm_start(&behind));
    name[0] = 'x';
    CUmodule module;
    assert_status(unstall_warm_wait(0, 0), UNSTALL_NOT_READY);
    assert_status(unstall_warm_wait(0, 2), UNSTALL_NOT_READY);
    assert_status(unstall_warm_module(0, "copied", &module), UNSTALL_NOT_READY);

    /* Another device is not held up. */
    assert_ok(warm_up(&(unstall_warm_options){.size = sizeof held, .device = 1}));
    assert_ok(unstall_warm_stop(1));

    go = true;
    assert_ok(unstall_warm_wait(0, UNSTALL_FOREVER));
    assert_ok(unstall_warm_module(0, "copied", &module));
    assert_status(unstall_warm_module(0, name, &module), UNSTALL_INVALID_ARGUMENT);
    assert_ok(unstall_warm_stop(0));
}

static int count_if_all_is_ready(void *count)
{
    CUcontext current;
    unstall_arena *arena;
    cuda.cuCtxGetCurrent(&current);
    *(int *)count += current && unstall_warm_arena(0, &arena) == UNSTALL_OK &&
                     unstall_warm_wait(0, UNSTALL_FOREVER) == UNSTALL_OUT_OF_ORDER;
    return 0;
}

TEST(a_second_start_finds_everything_as_it_was)
{
    int prepared = 0;
    unstall_warm_options options = everything();
    options.prepare = count_if_all_is_ready;
    options.argument = &prepared;
    unstall_stream streams[2];
    unstall_pinned *pools[2];
    long resources[2];
    for (int session = 0; session < 2; session++) {
        assert_ok(warm_up(&options));
        assert_ok(unstall_warm_stream(0, 1, &streams[session]));
        assert_ok(unstall_warm_pinned(0, &pools[session]));
        resources[session] = faults_live_resources();
    }
    assert_int_equal(prepared, 2);
    assert_ptr_equal(streams[0], streams[1]);
    assert_ptr_equal(pools[0], pools[1]);
    assert_int_equal(resources[0], resources[1]);
    assert_int_equal(stand_in_counts().contexts_made, 1);
    assert_int_equal(stand_in_counts().kernels_loaded, 6);
    assert_true(stand_in_counts().pool_threshold >= MIB);

    options.arena_bytes = 2 * MIB;
    assert_status(warm_up(&options), UNSTALL_LIMIT_REACHED);
    assert_ok(unstall_warm_stop(0));
}

static atomic_bool constructor_ran;

/* As a constructor on another thread would, while it holds the loader's lock. */
static void call_from_a_constructor(void)
{
    (void)unstall_warm_wait(0, 0);
    constructor_ran = true;
}

static bool start_twice(void *unused, unsigned number)
{
    (void)unused;
    (void)number;
    const unstall_warm_options options = {.size = sizeof options};
    in_the_loader = call_from_a_constructor;
    for (int start = 0; start < 2; start++)
        if (warm_up(&options) != UNSTALL_OK)
            return false;
    return threads_joined == 0;
}

TEST(a_start_cannot_deadlock_with_the_loader)
{
    on_threads(1, start_twice, NULL);
    assert_true(constructor_ran);
    assert_ok(unstall_warm_stop(0));
}

static int refuse(void *unused)
{
    (void)unused;
    return 98;
}

TEST(a_failure_reaches_the_waiting_thread_until_the_next_start)
{
    unstall_warm_options options = {.size = sizeof options, .prepare = refuse};
    assert_status(warm_up(&options), UNSTALL_DRIVER_ERROR);
    assert_int_equal(unstall_last_driver_code(), 98);
    assert_status(unstall_warm_wait(0, 0), UNSTALL_DRIVER_ERROR);

    options = (unstall_warm_options){.size = sizeof options, .library = "no-such-library"};
    assert_status(warm_up(&options), UNSTALL_SYSTEM_ERROR);
    assert_non_null(strstr(unstall_last_message(), "no-such-library"));
    options.library = WARM_PLUGIN;
    options.library_prepare = "no_such_function";
    assert_status(warm_up(&options), UNSTALL_INVALID_ARGUMENT);
    int calls = 0;
    options.library_prepare = "count_call";
    options.argument = &calls;
    assert_ok(warm_up(&options));
    assert_int_equal(calls, 1);
    assert_ok(unstall_warm_stop(0));
}

TEST(bad_calls_are_refused)
{
    unstall_stream stream;
    assert_status(unstall_warm_wait(0, UNSTALL_FOREVER), UNSTALL_OUT_OF_ORDER);
    assert_status(unstall_warm_stream(0, 0, &stream), UNSTALL_OUT_OF_ORDER);
    assert_status(unstall_warm_stop(0), UNSTALL_OUT_OF_ORDER);
    const size_t size = sizeof(unstall_warm_options);
    const unstall_warm_options bad[] = {{.size = size, .streams = 1000},
                                        {.size = size, .async_pool_bytes = SIZE_MAX},
                                        {.size = size, .module_count = 1},
                                        {.size = size, .library_prepare = "prepare"}};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_status(unstall_warm_start(&bad[i]), UNSTALL_INVALID_ARGUMENT);
    assert_status(warm_up(&(unstall_warm_options){.size = size, .device = 7}), UNSTALL_NO_DEVICE);
    assert_ok(unstall_warm_stop(7));
    assert_status(warm_up(&(unstall_warm_options){.size = size, .arena_bytes = 2048 * MIB}),
                  UNSTALL_NO_MEMORY);
    assert_ok(warm_up(&(unstall_warm_options){.size = size, .arena_bytes = MIB}));
    assert_status(unstall_warm_stream(0, 0, &stream), UNSTALL_INVALID_ARGUMENT);
    assert_ok(unstall_warm_stop(0));
}

TEST(a_driver_may_lack_only_the_newer_functions)
{
    unstall_warm_options options = everything();
    stand_in_hide("cuMemAllocAsync");
    assert_status(warm_up(&options), UNSTALL_NO_DRIVER);
    assert_non_null(strstr(unstall_last_message(), "cuMemAllocAsync"));
    stand_in_hide("cuFuncLoad");
    assert_ok(warm_up(&options));
    assert_ok(unstall_warm_stop(0));
}

TEST(options_may_come_from_an_older_or_newer_header)
{
    struct {
        unstall_pinned_options known;
        uint64_t added;
    } newer = {{.size = sizeof newer}, 1};
    unstall_pinned *pool;
    assert_status(unstall_pinned_create(&newer.known, &pool), UNSTALL_INVALID_ARGUMENT);
    newer.added = 0;
    assert_ok(unstall_pinned_create(&newer.known, &pool));
    unstall_pinned_destroy(pool);
    const size_t wrong[] = {0, sizeof(void *), sizeof(size_t) + 2, SIZE_MAX};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
        assert_status(unstall_pinned_create(&(unstall_pinned_options){.size = wrong[i]}, &pool),
                      UNSTALL_INVALID_ARGUMENT);

    const size_t two_fields = 2 * sizeof(size_t);
    unstall_pinned_options older = {.size = two_fields, .limit = MIB, .device = 99};
    unstall_pinned_statistics statistics = {.size = two_fields, .pinned_bytes = 7};
    assert_ok(unstall_pinned_create(&older, &pool));
    assert_ok(unstall_pinned_get_statistics(pool, &statistics));
    assert_int_equal(statistics.limit, MIB);
    assert_int_equal(statistics.pinned_bytes, 7);
    unstall_pinned_destroy(pool);
}

static void every_path(void)
{
    stand_in_begin(1);
    unstall_warm_options options = everything();
    RETRY(warm_up(&options));
    RETRY(warm_up(&options));
    assert_ok(unstall_warm_stop(0));
    stand_in_end();
}

TEST(a_failure_at_any_call_loses_nothing)
{
    assert_true(faults_sweep(every_path) > 50);
}

static bool start_and_look(void *unused, unsigned number)
{
    (void)unused;
    unstall_warm_options options = everything();
    options.device = (int)number % 2;
    for (options.streams = 1; options.streams < 30; options.streams++) {
        unstall_stream stream;
        if (unstall_warm_start(&options) != UNSTALL_OK)
            return false;
        unstall_status status;
        while ((status = unstall_warm_stream(options.device, options.streams - 1, &stream)) ==
               UNSTALL_NOT_READY)
            unstall_warm_wait(options.device, 1);
        if (status != UNSTALL_OK)
            return false;
    }
    return true;
}

TEST(threads_start_it_at_once)
{
    on_threads(6, start_and_look, NULL);
    assert_ok(unstall_warm_stop(0));
    assert_ok(unstall_warm_stop(1));
    assert_int_equal(stand_in_counts().contexts_made, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_STAND_IN(a_start_returns_before_the_work_is_done),
        WITH_STAND_IN(a_second_start_finds_everything_as_it_was),
        WITH_STAND_IN(a_start_cannot_deadlock_with_the_loader),
        WITH_STAND_IN(a_failure_reaches_the_waiting_thread_until_the_next_start),
        WITH_STAND_IN(bad_calls_are_refused),
        WITH_STAND_IN(a_driver_may_lack_only_the_newer_functions),
        WITH_STAND_IN(options_may_come_from_an_older_or_newer_header),
        cmocka_unit_test(a_failure_at_any_call_loses_nothing),
        WITH_STAND_IN(threads_start_it_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
