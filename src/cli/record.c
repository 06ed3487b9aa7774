/* unstall run, and unstall record, which is the same with no report */
#include <string.h>

#include "base/clock.h"
#include "base/units.h"
#include "cli/cli.h"
#include "launch/block.h"
#include "launch/launch.h"

#define HELP_OPTIONS                                                                               \
    "The program keeps its streams, its signals and its exit status. A call that has\n"            \
    "run for 2 s is announced at once.\n"                                                          \
    "\n"                                                                                           \
    "Options:\n"                                                                                   \
    "  -o, --output DIR         Record into this new folder (default: PROGRAM.unstall,\n"          \
    "                           numbered if that exists).\n"                                       \
    "      --light              Add less to each launch by not timing device work.\n"              \
    "                           Waits then can't say what they waited for.\n"                      \
    "      --always-on          For long runs: count every call, keep the slow ones, and\n"        \
    "                           record in full only in short windows.\n"                           \
    "      --keep DURATION      With --always-on, drop older detail (default: 10m).\n"             \
    "      --every DURATION     With --always-on, open a window this often (default: 30s).\n"      \
    "      --window DURATION    With --always-on, a window's length (default: several steps).\n"   \
    "      --no-sampling        Don't sample where the host is between calls.\n"                   \
    "      --delay DURATION     Start recording this long after the program starts.\n"             \
    "      --duration DURATION  Stop recording after this long. The program runs on.\n"            \
    "      --max-size SIZE      Stop recording at this size (default: 8G).\n"                      \
    "  -h, --help               Show this help.\n"

static const char RUN_HELP[] = "Usage: unstall run [OPTION...] [--] PROGRAM [ARGUMENT...]\n"
                               "\n"
                               "Runs a CUDA or OpenCL program, records its calls, and reports on "
                               "standard error.\n" HELP_OPTIONS;

static const char RECORD_HELP[] =
    "Usage: unstall record [OPTION...] [--] PROGRAM [ARGUMENT...]\n"
    "\n"
    "Runs a CUDA or OpenCL program, and records its calls for unstall report.\n" HELP_OPTIONS;

static const struct option OPTIONS[] = {
    {"output", required_argument, NULL, 'o'},   {"light", no_argument, NULL, 'l'},
    {"no-sampling", no_argument, NULL, 'n'},    {"delay", required_argument, NULL, 'd'},
    {"duration", required_argument, NULL, 't'}, {"max-size", required_argument, NULL, 's'},
    {"always-on", no_argument, NULL, 'a'},      {"keep", required_argument, NULL, 'k'},
    {"every", required_argument, NULL, 'e'},    {"window", required_argument, NULL, 'w'},
    {"for-parent", no_argument, NULL, 'p'}, /* for the Python package */
    {"help", no_argument, NULL, 'h'},           {0},
};

/* One block of records. */
static const uint64_t SMALLEST_SIZE_LIMIT = 4096;

/* Each window begins new files. */
static const int64_t SHORTEST_SETTING = 10 * MILLISECOND;
static const int64_t LONGEST_SETTING = SECOND * 3600 * 24 * 365;

static int read_setting(const char *option, int64_t *ns)
{
    if (!cli_duration(option, optarg, ns))
        return EXIT_BAD_INPUT;
    if (*ns < SHORTEST_SETTING || *ns > LONGEST_SETTING)
        return cli_fail("%s: \"%s\" is not between 10ms and a year", option, optarg);
    return 0;
}

static int check_always_on(const struct launch_options *options)
{
    if (!options->always_on && (options->keep_ns || options->every_ns || options->window_ns))
        return cli_fail("%s needs --always-on", options->keep_ns    ? "--keep"
                                                : options->every_ns ? "--every"
                                                                    : "--window");
    if (options->always_on && (options->light || options->delay_ns || options->duration_ns))
        return cli_fail("--always-on chooses by itself what to record and when; leave out %s",
                        options->light      ? "--light"
                        : options->delay_ns ? "--delay"
                                            : "--duration");
    if (options->every_ns && options->window_ns >= options->every_ns)
        return cli_fail("--window must be shorter than --every");
    return 0;
}

static int read_option(int option, char **argv, struct launch_options *options)
{
    switch (option) {
    case 'o':
        options->output = optarg;
        return *optarg ? 0 : cli_fail("-o needs the name of a folder");
    case 'l':
        options->light = true;
        return 0;
    case 'a':
        options->always_on = true;
        return 0;
    case 'k':
        return read_setting("--keep", &options->keep_ns);
    case 'e':
        return read_setting("--every", &options->every_ns);
    case 'w':
        return read_setting("--window", &options->window_ns);
    case 'p':
        options->for_parent = true;
        return 0;
    case 'n':
        options->no_sampling = true;
        return 0;
    case 'd':
        return cli_duration("--delay", optarg, &options->delay_ns) ? 0 : EXIT_BAD_INPUT;
    case 't':
        if (!cli_duration("--duration", optarg, &options->duration_ns))
            return EXIT_BAD_INPUT;
        return options->duration_ns ? 0 : cli_fail("--duration: 0 would record nothing");
    case 's':
        if (units_parse_bytes(optarg, &options->size_limit) &&
            options->size_limit >= SMALLEST_SIZE_LIMIT)
            return 0;
        return cli_fail("--max-size: \"%s\" is not a size of 4K or more, such as 500M", optarg);
    default:
        return cli_bad_option(option, argv);
    }
}

static int record(int argc, char **argv, bool reports)
{
    struct launch_options options = {.output = NULL};
    for (int option; (option = cli_next_option(argc, argv, "+:ho:", OPTIONS)) != -1;) {
        if (option == 'h')
            return cli_help(reports ? RUN_HELP : RECORD_HELP);
        if (read_option(option, argv, &options) != 0)
            return EXIT_BAD_INPUT;
    }
    if (check_always_on(&options) != 0)
        return EXIT_BAD_INPUT;
    if (options.for_parent) {
        launch_serve_block(&options);
        return 0;
    }
    if (optind == argc)
        return cli_fail("%s needs a program; see unstall %s --help", argv[0], argv[0]);

    struct launch_result result;
    struct error error;
    if (!launch_program(&options, argv + optind, &result, &error))
        return cli_fail("%s", error.message);
    if (result.reportable && reports) {
        fputc('\n', stderr);
        cli_report_on(stderr, result.folder, argv + optind);
    } else if (result.reportable && !options.output) {
        fprintf(stderr, "unstall: recorded into %s\n", result.folder);
    }
    return launch_end_like(result.wait_status);
}

int command_run(int argc, char **argv)
{
    return record(argc, argv, true);
}

int command_record(int argc, char **argv)
{
    return record(argc, argv, false);
}
