/* Decides which builds can be repeated from a binary. Any doubt means no. */
#include "fix/opencl/recipe.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"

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

static bool is_self_contained(const char *source, size_t size)
{
    char *copy = strlen(source) + 1 >= size ? strdup(source) : NULL;
    if (copy)
        join_lines(copy);
    bool is_contained = copy && !reads_outside(copy);
    free(copy);
    return is_contained;
}

/* Others may name a file to read or write, as -include and -save-temps do. */
static bool has_only_known_options(const char *options)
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

/* The build must be for all of the program's devices. A sub-device's handle may be used again. */
static bool read_devices(struct recipe *recipe, cl_program program, cl_uint count,
                         const cl_device_id *devices)
{
    size_t size;
    if (driver.clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof recipe->devices,
                                recipe->devices, &size))
        return false;
    recipe->device_count = (cl_uint)(size / sizeof *devices);
    if ((count || devices) &&
        (!devices || count != recipe->device_count || memcmp(devices, recipe->devices, size) != 0))
        return false;
    for (cl_uint i = 0; i < recipe->device_count; i++) {
        cl_device_id parent = NULL;
        driver.clGetDeviceInfo(recipe->devices[i], CL_DEVICE_PARENT_DEVICE, sizeof parent, &parent,
                               NULL);
        if (parent)
            return false;
    }
    return recipe->device_count;
}

static bool read_source(struct recipe *recipe, cl_program program)
{
    if (driver.clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &recipe->source_size))
        return false;
    recipe->source = calloc(recipe->source_size + 1, 1);
    return recipe->source &&
           !driver.clGetProgramInfo(program, CL_PROGRAM_SOURCE, recipe->source_size, recipe->source,
                                    NULL) &&
           *recipe->source && is_self_contained(recipe->source, recipe->source_size);
}

static uint64_t hash_on(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = map_mix(hash + ((const unsigned char *)bytes)[i] + 1);
    return hash;
}

bool recipe_read(struct recipe *recipe, cl_program program, cl_uint count,
                 const cl_device_id *devices, const char *options)
{
    *recipe = (struct recipe){.options = options ? strdup(options) : NULL};
    if ((options && (!recipe->options || !has_only_known_options(options))) ||
        !read_devices(recipe, program, count, devices) || !read_source(recipe, program)) {
        recipe_free(recipe);
        return false;
    }
    uint64_t hash = hash_on(0, recipe->devices, sizeof recipe->devices);
    hash = hash_on(hash, recipe->source, recipe->source_size);
    recipe->hash = hash_on(hash, options, options ? strlen(options) + 1 : 0) | 1;
    return true;
}

void recipe_free(struct recipe *recipe)
{
    free(recipe->source);
    free(recipe->options);
}

bool recipes_are_equal(const struct recipe *left, const struct recipe *right)
{
    return memcmp(left->devices, right->devices, sizeof left->devices) == 0 &&
           strcmp(left->source, right->source) == 0 &&
           (left->options && right->options ? strcmp(left->options, right->options) == 0
                                            : left->options == right->options);
}
