/* A call is not charged for what its thread did between the last reading and its start. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/clock.h"
#include "load/recording/tables.h"

/* For a call of 20 ms, where the counters show 8 ms in the kernel and 8 of waiting for a CPU. */
static struct usage usage_at_age(int64_t age)
{
    struct process_tables tables = {.last_call = {SECOND, SECOND + 20 * MILLISECOND}};
    struct process_load load = {.model = model_create(), .tables = &tables};
    struct record_usage record = {
        .start = tables.last_call.start - age,
        .end = tables.last_call.end,
        .counters = {.system_ns = 8 * MILLISECOND, .run_delay_ns = 8 * MILLISECOND}};
    usage_load(&load, &record);
    assert_int_equal(load.model->usages.count, 1);
    struct usage usage = load.model->usages.items[0];
    model_free(load.model);
    return usage;
}

static void a_fresh_reading_counts_in_full(void **state)
{
    (void)state;
    assert_int_equal(usage_at_age(0).system_ns, 8 * MILLISECOND);
    assert_int_equal(usage_at_age(0).run_delay_ns, 8 * MILLISECOND);
}

static void an_old_one_loses_its_age(void **state)
{
    (void)state;
    assert_int_equal(usage_at_age(7 * MILLISECOND).system_ns, MILLISECOND);
    assert_int_equal(usage_at_age(7 * MILLISECOND).run_delay_ns, MILLISECOND);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fresh_reading_counts_in_full),
        cmocka_unit_test(an_old_one_loses_its_age),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
