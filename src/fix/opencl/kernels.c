/* Makes a stand-in's kernels look like those of the program that it stands in for. */
#include <stdlib.h>
#include <string.h>

#include "fix/opencl/programs.h"

struct kernel {
    struct program *program;
    unsigned references;
    bool is_stand_ins; /* it then holds a reference to the program, as the driver's would */
};

static struct map kernels;

static void follow(cl_kernel handle, cl_program owner)
{
    struct kernel *kernel = malloc(sizeof *kernel);
    os_lock_take(&lock);
    struct program *program = program_find(owner);
    bool is_stand_ins = program && program->stand_in;
    /* A kernel that can't be followed keeps its program for ever. */
    if (program)
        program->kernels++;
    if (program && kernel && map_store(&kernels, handle, kernel))
        *kernel = (struct kernel){program, 1, is_stand_ins};
    else
        free(kernel);
    os_lock_drop(&lock);
    if (is_stand_ins)
        driver.clRetainProgram(owner);
}

static cl_kernel create(cl_program program, const char *name, cl_int *status)
{
    cl_kernel kernel = driver.clCreateKernel(program_in_effect(program), name, status);
    if (kernel)
        follow(kernel, program);
    return kernel;
}

/* The caller frees it. NULL after a failure. */
static char *name_of(cl_kernel handle)
{
    size_t size;
    if (driver.clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size))
        return NULL;
    char *name = calloc(size + 1, 1);
    if (name && driver.clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, size, name, NULL)) {
        free(name);
        return NULL;
    }
    return name;
}

/* The place of a kernel's name in a list such as "a;b;c", or the number of names there. */
static cl_uint place_in(const char *names, cl_kernel kernel)
{
    char *name = name_of(kernel);
    cl_uint place = 0;
    for (size_t length; *names; names += length + (names[length] == ';'), place++) {
        length = strcspn(names, ";");
        if (name && strncmp(names, name, length) == 0 && !name[length])
            break;
    }
    free(name);
    return place;
}

/* rusticl shuffles the kernels of a binary, and programs pick them by their place. */
static void put_in_order(const struct program *program, cl_kernel *made, cl_uint count)
{
    const char *names = program->binary->kernel_names.text;
    char *own = kernel_names_of(program->stand_in).text;
    cl_uint swaps_left = names && own && strcmp(names, own) != 0 ? count : 0;
    free(own);
    for (cl_uint i = 0; swaps_left && i < count;) {
        cl_kernel kernel = made[i];
        cl_uint place = place_in(names, kernel);
        if (place <= i || place >= count) {
            i++;
            continue;
        }
        made[i] = made[place];
        made[place] = kernel;
        swaps_left--;
    }
}

static cl_int create_all(cl_program handle, cl_uint room, cl_kernel *made, cl_uint *count_out)
{
    struct program program = program_copy(handle);
    cl_uint count = 0;
    cl_uint *counted = count_out ? count_out : &count;
    cl_int status = driver.clCreateKernelsInProgram(program.stand_in ? program.stand_in : handle,
                                                    room, made, counted);
    if (status != CL_SUCCESS || !made)
        return status;
    count = *counted < room ? *counted : room;
    if (program.stand_in)
        put_in_order(&program, made, count);
    for (cl_uint i = 0; i < count; i++)
        follow(made[i], handle);
    return status;
}

/* The kernel's program, whose handle is NULL if it is not followed. */
static struct program program_of(cl_kernel handle)
{
    os_lock_take(&lock);
    const struct kernel *kernel = map_find(&kernels, handle);
    struct program program = kernel ? *kernel->program : (struct program){0};
    os_lock_drop(&lock);
    return program;
}

static cl_kernel clone_kernel(cl_kernel original, cl_int *status)
{
    cl_kernel kernel = driver.clCloneKernel(original, status);
    if (kernel)
        follow(kernel, program_of(original).handle);
    return kernel;
}

static cl_int retain(cl_kernel handle)
{
    os_lock_take(&lock);
    struct kernel *kernel = map_find(&kernels, handle);
    if (kernel)
        kernel->references++;
    os_lock_drop(&lock);
    return driver.clRetainKernel(handle);
}

static cl_int release(cl_kernel handle)
{
    struct program *program = NULL;
    cl_program held = NULL;
    os_lock_take(&lock);
    struct kernel *kernel = map_find(&kernels, handle);
    if (kernel && !--kernel->references) {
        program = kernel->program;
        program->kernels--;
        held = kernel->is_stand_ins ? program->handle : NULL;
        map_store(&kernels, handle, NULL);
        free(kernel);
    }
    program_unlock(program);
    cl_int status = driver.clReleaseKernel(handle);
    if (held)
        driver.clReleaseProgram(held);
    return status;
}

static cl_program build_twin(const struct program *program)
{
    const struct recipe *recipe = &program->binary->recipe;
    cl_context context = NULL;
    driver.clGetProgramInfo(program->handle, CL_PROGRAM_CONTEXT, sizeof context, &context, NULL);
    cl_program twin =
        driver.clCreateProgramWithSource(context, 1, &(const char *){recipe->source}, NULL, NULL);
    if (!twin)
        return NULL;
    driver.clBuildProgram(twin, 0, NULL, recipe->options, NULL, NULL);
    binary_retire(program->binary);
    os_lock_take(&lock);
    struct program *followed = program_find(program->handle);
    cl_program other_threads = followed->twin;
    if (!other_threads)
        followed->twin = twin;
    os_lock_drop(&lock);
    if (other_threads)
        driver.clReleaseProgram(twin);
    return other_threads ? other_threads : twin;
}

/* A driver may know a kernel's attributes and arguments only from source. This gives the same
 * kernel from a real build, for the caller to release; or NULL if the kernel can answer itself. */
static cl_kernel kernel_from_source(cl_kernel handle)
{
    struct program program = program_of(handle);
    char *name = program.stand_in ? name_of(handle) : NULL;
    if (!name)
        return NULL;
    cl_program twin = program.twin ? program.twin : build_twin(&program);
    cl_kernel kernel = twin ? driver.clCreateKernel(twin, name, NULL) : NULL;
    free(name);
    return kernel;
}

static cl_int get_info(cl_kernel handle, cl_kernel_info which, size_t room, void *value,
                       size_t *size_out)
{
    cl_program owner = which == CL_KERNEL_PROGRAM ? program_of(handle).handle : NULL;
    if (owner)
        return answer(&owner, sizeof owner, room, value, size_out);
    cl_kernel twin = which == CL_KERNEL_ATTRIBUTES ? kernel_from_source(handle) : NULL;
    cl_int status = driver.clGetKernelInfo(twin ? twin : handle, which, room, value, size_out);
    if (twin)
        driver.clReleaseKernel(twin);
    return status;
}

static cl_int get_argument_info(cl_kernel handle, cl_uint index, cl_kernel_arg_info which,
                                size_t room, void *value, size_t *size_out)
{
    cl_kernel twin = kernel_from_source(handle);
    cl_int status =
        driver.clGetKernelArgInfo(twin ? twin : handle, index, which, room, value, size_out);
    if (twin)
        driver.clReleaseKernel(twin);
    return status;
}

void kernels_hook(cl_icd_dispatch *table)
{
    table->clCreateKernel = create;
    table->clCreateKernelsInProgram = create_all;
    table->clCloneKernel = clone_kernel;
    table->clRetainKernel = retain;
    table->clReleaseKernel = release;
    table->clGetKernelInfo = get_info;
    table->clGetKernelArgInfo = get_argument_info;
}
