/* When a thread's counters are read, with a made-up kernel. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "probe/readings.h"

static struct thread_counters kernel;
static int delay_questions;
static struct readings readings;
static int64_t now;

struct thread_counters counters_read(void)
{
    return kernel;
}

int64_t counters_run_delay(void)
{
    delay_questions++;
    return kernel.run_delay_ns;
}

/* Gives how far the run delay has moved. */
static int64_t read_after(int64_t time)
{
    int64_t before = readings.counters.run_delay_ns;
    now += time;
    readings_take(&readings, now);
    readings.time = now;
    return readings.counters.run_delay_ns - before;
}

static int64_t sleep_in_call(int64_t time, int64_t delay)
{
    kernel.voluntary_switches++;
    kernel.run_delay_ns += delay;
    return read_after(time);
}

static int start(void **state)
{
    (void)state;
    kernel = (struct thread_counters){.run_delay_ns = MILLISECOND};
    readings = (struct readings){0};
    read_after(SECOND);
    delay_questions = 0;
    return 0;
}

static bool is_alert(void)
{
    read_after(0);
    return readings_are_old(&readings, now + READING_AGE_WHEN_ALERT + 1, false);
}

static void a_calm_thread_is_read_seldom_except_before_heavy_calls(void **state)
{
    (void)state;
    assert_true(is_alert());
    now += SECOND;
    assert_false(is_alert());
    assert_false(readings_are_old(&readings, now + READING_AGE, false));
    assert_true(readings_are_old(&readings, now + READING_AGE + 1, false));
    assert_true(readings_are_old(&readings, now + READING_AGE_BEFORE_HEAVY + 1, true));
}

static bool is_alert_for_stalls(int64_t length, int64_t period)
{
    now += SECOND;
    for (int i = 0; i < 10; i++, now += period)
        readings_note_slow_call(&readings, now - length, now);
    return is_alert();
}

static void stalls_that_matter_keep_a_thread_alert(void **state)
{
    (void)state;
    assert_true(is_alert_for_stalls(2 * MILLISECOND, 50 * MILLISECOND));
    assert_false(is_alert_for_stalls(100 * MICROSECOND, 50 * MILLISECOND));
    assert_false(is_alert_for_stalls(SECOND, 2 * SECOND));
}

static void a_low_delay_is_seldom_asked_for(void **state)
{
    (void)state;
    for (int i = 0; i < 1000; i++)
        sleep_in_call(200 * MICROSECOND, 5 * MICROSECOND);
    assert_in_range(delay_questions, 90, 110);
    assert_in_range(sleep_in_call(SECOND, 400 * MILLISECOND), 398 * MILLISECOND, 400 * MILLISECOND);
}

static void a_high_delay_is_known_for_each_call(void **state)
{
    (void)state;
    for (int i = 0; i < 100; i++)
        assert_int_equal(sleep_in_call(200 * MICROSECOND, 100 * MICROSECOND), 100 * MICROSECOND);
}

static void no_call_gets_the_delay_of_another(void **state)
{
    (void)state;
    unsigned short seed[3] = {17};
    for (int i = 0; i < 10000; i++) {
        int64_t time = 1 + nrand48(seed) % MILLISECOND;
        int64_t delay = nrand48(seed) % (nrand48(seed) % 16 ? 1 + time / 50 : time);
        if (nrand48(seed) % 4)
            assert_in_range(sleep_in_call(time, delay), 0, delay);
        else
            assert_int_equal(read_after(time), 0);
    }
}

static void a_preemption_long_after_a_skipped_sleep_is_kept(void **state)
{
    (void)state;
    sleep_in_call(SECOND, 0);
    sleep_in_call(300 * MICROSECOND, 0);
    assert_int_equal(delay_questions, 1);
    read_after(100 * MILLISECOND);
    kernel.involuntary_switches++;
    kernel.run_delay_ns += 50 * MILLISECOND;
    assert_in_range(read_after(51 * MILLISECOND), 49 * MILLISECOND, 50 * MILLISECOND);
}

static void a_delay_that_cannot_be_read_stays_unknown(void **state)
{
    (void)state;
    kernel.run_delay_ns = -1;
    sleep_in_call(SECOND, 0);
    sleep_in_call(SECOND, 0);
    assert_int_equal(readings.counters.run_delay_ns, -1);
    assert_int_equal(delay_questions, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_calm_thread_is_read_seldom_except_before_heavy_calls, start),
        cmocka_unit_test_setup(stalls_that_matter_keep_a_thread_alert, start),
        cmocka_unit_test_setup(a_low_delay_is_seldom_asked_for, start),
        cmocka_unit_test_setup(a_high_delay_is_known_for_each_call, start),
        cmocka_unit_test_setup(no_call_gets_the_delay_of_another, start),
        cmocka_unit_test_setup(a_preemption_long_after_a_skipped_sleep_is_kept, start),
        cmocka_unit_test_setup(a_delay_that_cannot_be_read_stays_unknown, start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
