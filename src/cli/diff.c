/* unstall diff */
#include "report/diff.h"
#include "cli/cli.h"
#include "load/load.h"

static const char HELP[] =
    "Usage: unstall diff [OPTION...] BEFORE AFTER\n"
    "\n"
    "Says what changed between two runs, finding by finding, and sets the predicted saving\n"
    "beside the real one. Findings are matched by cause and site, even when lines have moved.\n"
    "\n"
    "Options:\n"
    "      --all   Show every finding, beyond one screen.\n"
    "      --json  Print JSON instead of text.\n"
    "  -h, --help  Show this help.\n" FILTER_HELP;

static const struct option OPTIONS[] = {
    {"all", no_argument, NULL, 'a'},
    {"json", no_argument, NULL, 'j'},
    FILTER_OPTIONS,
    {"help", no_argument, NULL, 'h'},
    {0},
};

static bool can_compare(const struct analysis *before, const struct analysis *after,
                        char *const inputs[2])
{
    if (!diff_needs_steps(before, after))
        return true;
    if (!both_have_steps(before, after)) {
        cli_fail("%s: it has no steps, and with --always-on only steps can be compared",
                 load_input_name(inputs[before->course->steady.steps.count > 0]));
        return false;
    }
    struct unlike_steps unlike = diff_find_unlike_steps(before, after);
    if (unlike.kernel)
        cli_fail("with --always-on only steps can be compared, and these hold different work: %s "
                 "runs %.1f times in a step of %s before, and %.1f times in one of %s after",
                 short_name(unlike.kernel).text, unlike.before,
                 units_time(before->savings.pace.step_ns).text, unlike.after,
                 units_time(after->savings.pace.step_ns).text);
    return !unlike.kernel;
}

int command_diff(int argc, char **argv)
{
    bool all = false;
    bool json = false;
    struct filter filter = {0};
    for (int option; (option = cli_next_option(argc, argv, ":h", OPTIONS)) != -1;) {
        if (option == 'h')
            return cli_help(HELP);
        if (option == 'a' || option == 'j')
            *(option == 'a' ? &all : &json) = true;
        else if (!cli_filter_option(option, argv, &filter))
            return EXIT_BAD_INPUT;
    }
    if (argc - optind != 2)
        return cli_fail("diff needs two inputs, before and after; see unstall diff --help");
    if (load_is_standard_input(argv[optind]) && load_is_standard_input(argv[optind + 1]))
        return cli_fail("only one of the two inputs can be standard input");

    struct analysis *before = cli_analyze(argv + optind, 1, &filter);
    struct analysis *after = before ? cli_analyze(argv + optind + 1, 1, &filter) : NULL;
    if (!after || !can_compare(before, after, argv + optind)) {
        cli_release(before);
        cli_release(after);
        return EXIT_BAD_INPUT;
    }
    struct diff diff = diff_create(before, after);
    struct terminal terminal = terminal_open(stdout);
    if (json)
        report_diff_json(stdout, &diff);
    else
        report_diff(&terminal, &diff, all);
    diff_free(&diff);
    cli_release(before);
    cli_release(after);
    return 0;
}
