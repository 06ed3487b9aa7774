/* compile-once: serves a build from a kept binary, and hides that from the program. */
#include "fix/opencl/programs.h"

#include <stdlib.h>
#include <string.h>

static struct map programs;

struct program *program_find(cl_program handle)
{
    return map_find(&programs, handle);
}

struct program program_copy(cl_program handle)
{
    os_lock_take(&lock);
    const struct program *program = program_find(handle);
    struct program copy = program ? *program : (struct program){0};
    os_lock_drop(&lock);
    return copy;
}

cl_program program_in_effect(cl_program handle)
{
    cl_program stand_in = program_copy(handle).stand_in;
    return stand_in ? stand_in : handle;
}

static void release_helpers(const struct program *program)
{
    if (program->stand_in)
        driver.clReleaseProgram(program->stand_in);
    if (program->twin)
        driver.clReleaseProgram(program->twin);
}

void program_unlock(struct program *program)
{
    bool is_unused = program && !program->references && !program->kernels;
    if (is_unused)
        map_store(&programs, program->handle, NULL);
    os_lock_drop(&lock);
    if (is_unused) {
        release_helpers(program);
        free(program);
    }
}

static cl_program create(cl_context context, cl_uint count, const char **strings,
                         const size_t *lengths, cl_int *status)
{
    cl_program handle = driver.clCreateProgramWithSource(context, count, strings, lengths, status);
    struct program *program = handle ? malloc(sizeof *program) : NULL;
    if (!program)
        return handle;
    *program = (struct program){.handle = handle, .references = 1};
    os_lock_take(&lock);
    if (!map_store(&programs, handle, program))
        free(program);
    os_lock_drop(&lock);
    return handle;
}

static cl_int retain(cl_program handle)
{
    os_lock_take(&lock);
    struct program *program = program_find(handle);
    if (program)
        program->references++;
    os_lock_drop(&lock);
    return driver.clRetainProgram(handle);
}

static cl_int release(cl_program handle)
{
    os_lock_take(&lock);
    struct program *program = program_find(handle);
    if (program && program->references)
        program->references--;
    program_unlock(program);
    return driver.clReleaseProgram(handle);
}

static void set_stand_in(cl_program handle, cl_program stand_in, struct binary *binary)
{
    struct program old = {0};
    os_lock_take(&lock);
    struct program *program = program_find(handle);
    if (program) {
        old = *program;
        program->stand_in = stand_in;
        program->binary = binary;
        program->twin = NULL;
    }
    os_lock_drop(&lock);
    release_helpers(&old);
}

static bool serve(cl_program handle, const struct recipe *recipe)
{
    struct binary *binary = binary_find(recipe);
    cl_context context;
    if (!binary ||
        driver.clGetProgramInfo(handle, CL_PROGRAM_CONTEXT, sizeof context, &context, NULL))
        return false;
    cl_program stand_in = binary_load(binary, context);
    if (!stand_in)
        return false;
    set_stand_in(handle, stand_in, binary);
    LEDGER_ADD(CURE_COMPILE_ONCE, helped, 1);
    return true;
}

/* Before the driver is asked to build it another way, which may fail and leave it as it was. */
static void make_real(const struct program *program)
{
    if (!program->stand_in)
        return;
    driver.clBuildProgram(program->handle, 0, NULL, program->binary->recipe.options, NULL, NULL);
    set_stand_in(program->handle, NULL, NULL);
}

/* It may be building in the background, or be an input of clLinkProgram(). */
static void leave_alone(cl_program handle)
{
    os_lock_take(&lock);
    struct program *program = program_find(handle);
    if (program)
        program->is_left_alone = true;
    os_lock_drop(&lock);
}

static cl_int build(cl_program handle, cl_uint count, const cl_device_id *devices,
                    const char *options, program_callback callback, void *data)
{
    struct program program = program_copy(handle);
    /* The driver refuses to build a program that has kernels, and gives its own error. */
    if (program.kernels)
        return driver.clBuildProgram(program_in_effect(handle), count, devices, options, callback,
                                     data);
    LEDGER_ADD(CURE_COMPILE_ONCE, seen, 1);
    struct recipe recipe;
    bool has_recipe = program.handle && !program.is_left_alone && is_active[CURE_COMPILE_ONCE] &&
                      !callback && !data && recipe_read(&recipe, handle, count, devices, options);
    if (has_recipe && serve(handle, &recipe)) {
        recipe_free(&recipe);
        return CL_SUCCESS;
    }
    make_real(&program);
    if (callback)
        leave_alone(handle);
    int64_t start = clock_now();
    cl_int status = driver.clBuildProgram(handle, count, devices, options, callback, data);
    int64_t build_ns = clock_now() - start;
    if (has_recipe && status == CL_SUCCESS &&
        build_is_self_contained(handle, recipe.device_count, recipe.devices))
        binary_learn(&recipe, handle, build_ns);
    else if (has_recipe)
        recipe_free(&recipe);
    return status;
}

static cl_int compile(cl_program handle, cl_uint count, const cl_device_id *devices,
                      const char *options, cl_uint header_count, const cl_program *headers,
                      const char **names, program_callback callback, void *data)
{
    struct program program = program_copy(handle);
    if (program.stand_in && program.kernels)
        return CL_INVALID_OPERATION;
    make_real(&program);
    leave_alone(handle);
    return driver.clCompileProgram(handle, count, devices, options, header_count, headers, names,
                                   callback, data);
}

/* Some drivers link a program that is fully built. */
static cl_program link_programs(cl_context context, cl_uint count, const cl_device_id *devices,
                                const char *options, cl_uint input_count, const cl_program *inputs,
                                program_callback callback, void *data, cl_int *status)
{
    for (cl_uint i = 0; inputs && i < input_count; i++) {
        struct program input = program_copy(inputs[i]);
        make_real(&input);
    }
    return driver.clLinkProgram(context, count, devices, options, input_count, inputs, callback,
                                data, status);
}

static cl_int get_info(cl_program handle, cl_program_info which, size_t room, void *value,
                       size_t *size_out)
{
    const struct binary *binary =
        which == CL_PROGRAM_KERNEL_NAMES ? program_copy(handle).binary : NULL;
    /* OpenCL 1.1 has no such query. */
    if (binary && binary->kernel_names.text)
        return answer(binary->kernel_names.text, binary->kernel_names.size, room, value, size_out);
    bool is_own =
        which == CL_PROGRAM_REFERENCE_COUNT || which == CL_PROGRAM_SOURCE || which == CL_PROGRAM_IL;
    return driver.clGetProgramInfo(is_own ? handle : program_in_effect(handle), which, room, value,
                                   size_out);
}

cl_int answer(const void *bytes, size_t size, size_t room, void *value, size_t *size_out)
{
    if (value && room < size)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, bytes, size);
    if (size_out)
        *size_out = size;
    return CL_SUCCESS;
}

static cl_int get_build_info(cl_program handle, cl_device_id device, cl_program_build_info which,
                             size_t room, void *value, size_t *size_out)
{
    struct program program = program_copy(handle);
    bool is_log = which == CL_PROGRAM_BUILD_LOG;
    const struct binary *binary =
        is_log || which == CL_PROGRAM_BUILD_OPTIONS ? program.binary : NULL;
    for (cl_uint i = 0; binary && i < binary->recipe.device_count; i++) {
        struct kept_answer kept = is_log ? binary->logs[i] : binary->options[i];
        if (binary->recipe.devices[i] == device)
            return answer(kept.text, kept.size, room, value, size_out);
    }
    return driver.clGetProgramBuildInfo(program.stand_in ? program.stand_in : handle, device, which,
                                        room, value, size_out);
}

void programs_hook(cl_icd_dispatch *table)
{
    table->clCreateProgramWithSource = create;
    table->clRetainProgram = retain;
    table->clReleaseProgram = release;
    table->clBuildProgram = build;
    table->clCompileProgram = compile;
    table->clLinkProgram = link_programs;
    table->clGetProgramInfo = get_info;
    table->clGetProgramBuildInfo = get_build_info;
}
