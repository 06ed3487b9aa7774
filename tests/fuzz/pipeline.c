/* Runs the command's own path from an input file to its reports. */
#include "pipeline.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/cli.h"
#include "report/diff.h"
#include "report/html/html.h"
#include "report/timeline.h"

enum {
    CALLS_SHOWN = 8,
};

static void check_sums(const struct analysis *analysis)
{
    uint64_t causes = 0;
    uint64_t calls = 0;
    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        causes += (uint64_t)analysis->findings->causes[cause];
    for (uint32_t i = 0; i < analysis->model->calls.count; i++)
        calls += (uint64_t)span_ns(analysis->model->calls.items[i].span);
    if (causes != calls || calls != (uint64_t)analysis->findings->api_ns)
        abort();
}

static void print_reports(struct analysis *analysis)
{
    FILE *nowhere = fopen("/dev/null", "we");
    if (!nowhere)
        abort();
    struct terminal terminal = terminal_open(nowhere);
    const struct report_options options = {.input = "input", .all = true};
    report_text(&terminal, analysis, &options);
    report_json(nowhere, analysis, &options);
    report_html(nowhere, analysis, &options, false);
    report_timeline(nowhere, analysis, 0);
    struct diff diff = diff_create(analysis, analysis);
    if (diff.per_step && diff_find_unlike_steps(analysis, analysis).kernel)
        abort();
    report_diff(&terminal, &diff, true);
    diff_free(&diff);
    uint32_t count = analysis->model->calls.count;
    for (uint32_t call = 0; call < count; call += count / CALLS_SHOWN + 1)
        report_why(&terminal, analysis, call);
    fclose(nowhere);
}

void pipeline_run_path(char *path)
{
    struct analysis *analysis = cli_analyze(&path, 1, NULL);
    if (analysis) {
        check_sums(analysis);
        print_reports(analysis);
    }
    cli_release(analysis);
}

void pipeline_run(const uint8_t *content, size_t size)
{
    /* SQLite opens a file by its real name, which one in memory lacks. */
    char path[] = "/tmp/unstall-fuzz-XXXXXX";
    int file = mkstemp(path);
    if (file < 0 || write(file, content, size) != (ssize_t)size)
        abort();
    close(file);
    pipeline_run_path(path);
    unlink(path);
}

int64_t pipeline_odd_number(int64_t old, unsigned *seed)
{
    static const int64_t edges[] = {
        0,         1,        -1, 7, INT32_MAX, UINT32_MAX, INT64_C(1) << 50, INT64_C(1) << 60,
        INT64_MAX, INT64_MIN};
    static const int64_t steps[] = {1, 2, 10, 1000, MILLISECOND, SECOND, 1 << 24};
    if (rand_r(seed) % 3 == 0)
        return edges[(size_t)rand_r(seed) % COUNT_OF(edges)];
    uint64_t step = (uint64_t)steps[(size_t)rand_r(seed) % COUNT_OF(steps)];
    return (int64_t)(rand_r(seed) % 2 ? (uint64_t)old + step : (uint64_t)old - step);
}
