/* Looks for anything in a build that a kept binary would not cover. Any doubt counts as that. */
#include "probe/opencl/self_contained.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"

cl_uint build_whole_devices(cl_program program, cl_uint count, const cl_device_id *devices,
                            cl_device_id all[KEPT_DEVICE_LIMIT])
{
    size_t size;
    if (driver.clGetProgramInfo(program, CL_PROGRAM_DEVICES, KEPT_DEVICE_LIMIT * sizeof *all, all,
                                &size))
        return 0;
    cl_uint all_count = (cl_uint)(size / sizeof *all);
    if ((count || devices) && (!devices || count != all_count || memcmp(devices, all, size) != 0))
        return 0;
    for (cl_uint i = 0; i < all_count; i++) {
        cl_device_id parent = NULL;
        driver.clGetDeviceInfo(all[i], CL_DEVICE_PARENT_DEVICE, sizeof parent, &parent, NULL);
        if (parent)
            return 0;
    }
    return all_count;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* As the preprocessor's first phases do, trigraphs aside. Blanks may follow the backslash. */
static void join_lines(char *text)
{
    char *out = text;
    for (const char *next = text; *next; next++) {
        const char *end = *next == '\\' ? next + 1 + strspn(next + 1, " \t\f\v") : "";
        if (*end == '\n' || *end == '\r')
            next = end + (end[0] == '\r' && end[1] == '\n');
        else
            *out++ = *next;
    }
    *out = '\0';
}

static const char *skip_blanks_and_comments(const char *text)
{
    for (;;) {
        while (isspace((unsigned char)*text))
            text++;
        const char *end = starts_with(text, "/*") ? strstr(text + 2, "*/") : NULL;
        if (!end)
            return text;
        text = end + 2;
    }
}

static bool reads_outside(const char *text)
{
    static const char *const words[] = {"__has_include", "__has_embed", "__DATE__",
                                        "__TIME",        "?\?/",        "?\?="};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strstr(text, words[i]))
            return true;
    }
    for (const char *mark = text; (mark = strpbrk(mark, "#:"));) {
        const char *name = skip_blanks_and_comments(++mark);
        bool is_hash = mark[-1] == '#' || (mark - 1 > text && mark[-2] == '%');
        if (is_hash && (starts_with(name, "include") || starts_with(name, "import") ||
                        starts_with(name, "embed")))
            return true;
    }
    return false;
}

bool source_is_self_contained(const char *source, size_t size)
{
    char *copy = strlen(source) + 1 >= size ? strdup(source) : NULL;
    if (copy)
        join_lines(copy);
    bool is_contained = copy && !reads_outside(copy);
    free(copy);
    return is_contained;
}

/* Others may name a file to read or write, as -include and -save-temps do. */
bool options_are_self_contained(const char *options)
{
    static const char *const known[] = {"-D", "-U", "-I", "-O", "-w", "-Werror", "-cl-"};
    for (const char *word = options; *(word += strspn(word, " \t\r\n\"'"));) {
        bool is_known = *word != '-' && *word != '@';
        for (size_t i = 0; i < COUNT_OF(known); i++)
            is_known |= starts_with(word, known[i]);
        if (!is_known || starts_with(word, "-cl-kernel-arg-info"))
            return false;
        word += strcspn(word, " \t\r\n");
    }
    return !reads_outside(options);
}

/* PoCL 7 loses a program's own variables when it is asked for the binary. The setting spares
 * fetching a binary that the cure would refuse. */
bool build_is_self_contained(cl_program program, cl_uint count, const cl_device_id *devices)
{
    for (cl_uint i = 0; i < count; i++) {
        size_t variables = 0;
        driver.clGetProgramBuildInfo(program, devices[i],
                                     CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, sizeof variables,
                                     &variables, NULL);
        if (variables)
            return false;
    }
    const char *caches = getenv("POCL_KERNEL_CACHE");
    return !caches || *caches == '1';
}
