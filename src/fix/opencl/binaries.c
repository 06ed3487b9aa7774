/* Decides when a binary is worth fetching, and whether loading it still pays. */
#include "fix/opencl/binaries.h"

#include <stdlib.h>
#include <string.h>

enum {
    SLOW_LOADS_TO_RETIRE = 3,
    RECIPE_LIMIT = 4096,
    BYTE_LIMIT = 64 << 20,
    LAST_FOLDER_START = 255,
};

struct history {
    unsigned builds;
    int64_t fastest_ns;
    bool is_fetched;
    struct binary *binary;
};

static struct map histories; /* by the recipe's hash */
static _Atomic size_t kept_bytes;

/* The time that loads have saved, less the time that fetches took, and that of repeated builds. */
static _Atomic int64_t balance_ns;
static _Atomic int64_t repeated_ns;

static struct history *history_of(const struct recipe *recipe)
{
    return (struct history *)(uintptr_t)map_get(&histories, recipe->hash);
}

struct binary *binary_find(const struct recipe *recipe)
{
    os_lock_take(&lock);
    const struct history *history = history_of(recipe);
    struct binary *binary = history ? history->binary : NULL;
    os_lock_drop(&lock);
    return binary && !binary->is_retired && recipes_are_equal(&binary->recipe, recipe) ? binary
                                                                                       : NULL;
}

void binary_retire(struct binary *binary)
{
    if (!atomic_exchange(&binary->is_retired, true))
        LEDGER_ADD(CURE_COMPILE_ONCE, stopped, 1);
}

/* The ledger gets the balance while that is above 0. */
static void settle(int64_t ns)
{
    int64_t before = atomic_fetch_add(&balance_ns, ns);
    LEDGER_ADD(CURE_COMPILE_ONCE, saved_ns, time_max(before + ns, 0) - time_max(before, 0));
}

cl_program binary_load(struct binary *binary, cl_context context)
{
    const struct recipe *recipe = &binary->recipe;
    int64_t start = clock_now();
    cl_program program = driver.clCreateProgramWithBinary(
        context, recipe->device_count, recipe->devices, binary->sizes,
        (const unsigned char **)binary->bytes, NULL, NULL);
    if (!program || driver.clBuildProgram(program, 0, NULL, recipe->options, NULL, NULL)) {
        if (program)
            driver.clReleaseProgram(program);
        binary_retire(binary);
        return NULL;
    }
    int64_t saved = binary->build_ns - (clock_now() - start);
    settle(saved);
    if (saved > 0)
        binary->slow_loads = 0;
    else if (++binary->slow_loads == SLOW_LOADS_TO_RETIRE)
        binary_retire(binary);
    return program;
}

/* With no device, the query is about the program. */
static cl_int ask(cl_program program, cl_device_id device, cl_uint which, size_t room, void *value,
                  size_t *size)
{
    return device ? driver.clGetProgramBuildInfo(program, device, which, room, value, size)
                  : driver.clGetProgramInfo(program, which, room, value, size);
}

static struct kept_answer read_answer(cl_program program, cl_device_id device, cl_uint which)
{
    size_t size;
    if (ask(program, device, which, 0, NULL, &size))
        return (struct kept_answer){0};
    char *text = calloc(size + 1, 1);
    if (text && size && ask(program, device, which, size, text, NULL)) {
        free(text);
        return (struct kept_answer){0};
    }
    return (struct kept_answer){text, size};
}

struct kept_answer kernel_names_of(cl_program program)
{
    return read_answer(program, NULL, CL_PROGRAM_KERNEL_NAMES);
}

/* With its cache off, PoCL names a temporary folder in the binary's header. All copies would share
 * it, and each one's release would delete it. */
static bool names_a_folder(const unsigned char *bytes, size_t size)
{
    static const char folder[] = "_UNCACHED_";
    size_t header = LAST_FOLDER_START + strlen(folder);
    return memmem(bytes, size < header ? size : header, folder, strlen(folder));
}

static bool fetch(struct binary *binary, cl_program program)
{
    cl_uint count = binary->recipe.device_count;
    if (driver.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, count * sizeof *binary->sizes,
                                binary->sizes, NULL))
        return false;
    binary->kernel_names = kernel_names_of(program);
    size_t total = binary->recipe.source_size + binary->kernel_names.size;
    for (cl_uint i = 0; i < count; i++) {
        cl_device_id device = binary->recipe.devices[i];
        binary->logs[i] = read_answer(program, device, CL_PROGRAM_BUILD_LOG);
        binary->options[i] = read_answer(program, device, CL_PROGRAM_BUILD_OPTIONS);
        total += binary->sizes[i] + binary->logs[i].size + binary->options[i].size;
        if (!binary->logs[i].text || !binary->options[i].text || !binary->sizes[i] ||
            kept_bytes + total > BYTE_LIMIT || !(binary->bytes[i] = malloc(binary->sizes[i])))
            return false;
    }
    if (driver.clGetProgramInfo(program, CL_PROGRAM_BINARIES, count * sizeof *binary->bytes,
                                binary->bytes, NULL))
        return false;
    for (cl_uint i = 0; i < count; i++) {
        if (names_a_folder(binary->bytes[i], binary->sizes[i]))
            return false;
    }
    kept_bytes += total;
    return true;
}

static struct binary *make_binary(const struct recipe *recipe, cl_program program, int64_t build_ns)
{
    struct binary *binary = calloc(1, sizeof *binary);
    if (!binary)
        return NULL;
    binary->recipe = *recipe;
    binary->build_ns = build_ns;
    int64_t start = clock_now();
    bool is_fetched = fetch(binary, program);
    settle(start - clock_now());
    if (is_fetched)
        return binary;
    for (cl_uint i = 0; i < recipe->device_count; i++) {
        free(binary->bytes[i]);
        free(binary->logs[i].text);
        free(binary->options[i].text);
    }
    free(binary->kernel_names.text);
    free(binary);
    return NULL;
}

/* Asking for a binary makes PoCL compile every kernel, at about the cost of a repeated build for
 * each. So it waits until the repeats have cost as much, or are plainly a loop. */
static unsigned builds_before_fetch(cl_program program)
{
    size_t kernels = 1;
    driver.clGetProgramInfo(program, CL_PROGRAM_NUM_KERNELS, sizeof kernels, &kernels, NULL);
    return (unsigned)time_clamp(FEWEST_BUILDS_BEFORE_KEEPING - 1 + (int64_t)kernels,
                                FEWEST_BUILDS_BEFORE_KEEPING, MOST_BUILDS_BEFORE_KEEPING);
}

/* With the lock held. Gives the history if its binary should be fetched now. */
static struct history *count_build(const struct recipe *recipe, int64_t build_ns, unsigned enough)
{
    struct history *history = history_of(recipe);
    if (!history && histories.count < RECIPE_LIMIT && (history = calloc(1, sizeof *history)) &&
        !map_put(&histories, recipe->hash, (uintptr_t)history)) {
        free(history);
        return NULL;
    }
    if (!history || history->is_fetched)
        return NULL;
    if (history->builds++)
        repeated_ns += build_ns;
    history->fastest_ns = history->builds > 1 ? time_min(history->fastest_ns, build_ns) : build_ns;
    /* Fetches that have not paid off must not cost more than the repeats themselves have. */
    history->is_fetched = history->builds >= enough && balance_ns + repeated_ns > 0;
    return history->is_fetched ? history : NULL;
}

void binary_learn(struct recipe *recipe, cl_program program, int64_t build_ns)
{
    unsigned enough = builds_before_fetch(program);
    os_lock_take(&lock);
    struct history *history = count_build(recipe, build_ns, enough);
    os_lock_drop(&lock);
    struct binary *binary = history ? make_binary(recipe, program, history->fastest_ns) : NULL;
    if (!binary) {
        recipe_free(recipe);
        return;
    }
    os_lock_take(&lock);
    history->binary = binary;
    os_lock_drop(&lock);
}
