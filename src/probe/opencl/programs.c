/* Gives each build a hash of all that it compiles, so that building the same thing again shows.
 * The recording never holds the source. */
#include "probe/opencl/programs.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "probe/opencl/handles.h"
#include "probe/opencl/self_contained.h"

enum {
    DEVICE_LIMIT = 64,
    NAME_LIMIT = 4096,
};

struct traced_program {
    const void *handle;
    uint64_t hash;
    uint64_t options_hash; /* of its last compilation, for linking */
    bool is_self_contained;
};

struct traced_kernel {
    const void *handle;
    struct kernel_name *name;
    _Atomic uint64_t fresh_bytes;
    struct traced_memory *_Atomic untouched[MOST_UNTOUCHED_ARGUMENTS];
    _Atomic uint32_t untouched_count;
    uint32_t block;
};

static struct handles programs;
static struct handles kernel_entries;

/* Protects `names`. Taken before the recording's own lock. */
static pthread_mutex_t names_lock = PTHREAD_MUTEX_INITIALIZER;
static void *names;

/* FNV-1a. */
uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t length)
{
    if (!hash)
        hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; bytes && i < length; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return hash_bytes(hash, text, text ? strlen(text) : 0);
}

uint64_t hash_binaries(cl_uint count, const unsigned char **binaries, const size_t *lengths)
{
    uint64_t hash = 0;
    for (cl_uint i = 0; i < count; i++)
        hash = hash_bytes(hash, binaries[i], lengths[i]);
    return hash;
}

void program_made(cl_program program, uint64_t hash)
{
    struct traced_program *entry = handles_claim(&programs, program, sizeof *entry);
    if (entry) {
        entry->hash = hash;
        entry->options_hash = 0;
        entry->is_self_contained = false;
    }
}

static size_t piece_length(const char **sources, const size_t *lengths, cl_uint index)
{
    if (!sources[index])
        return 0;
    return lengths && lengths[index] ? lengths[index] : strlen(sources[index]);
}

/* A directive may begin in one piece and end in the next. */
static bool pieces_are_self_contained(cl_uint count, const char **sources, const size_t *lengths)
{
    size_t size = 0;
    for (cl_uint i = 0; i < count; i++)
        size += piece_length(sources, lengths, i);
    char *whole = calloc(size + 1, 1);
    char *end = whole;
    for (cl_uint i = 0; whole && i < count; i++) {
        size_t length = piece_length(sources, lengths, i);
        if (length)
            end = (char *)memcpy(end, sources[i], length) + length;
    }
    bool is_contained = whole && source_is_self_contained(whole, size);
    free(whole);
    return is_contained;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *errcode_ret)
{
    CONNECT();
    struct record_call *call = call_begin(FUNCTION_clCreateProgramWithSource);
    cl_program program =
        driver.clCreateProgramWithSource(context, count, strings, lengths, errcode_ret);
    call_end(call, program);
    struct traced_program *entry =
        program ? handles_claim(&programs, program, sizeof *entry) : NULL;
    if (!entry)
        return program;
    entry->hash = entry->options_hash = 0;
    for (cl_uint i = 0; i < count; i++)
        entry->hash = hash_bytes(entry->hash, strings[i], piece_length(strings, lengths, i));
    entry->is_self_contained = pieces_are_self_contained(count, strings, lengths);
    return program;
}

static uint64_t hash_programs(uint64_t hash, cl_uint count, const cl_program *list)
{
    for (cl_uint i = 0; list && i < count; i++) {
        const struct traced_program *entry = handles_find(&programs, list[i]);
        if (entry) {
            hash = hash_bytes(hash, &entry->hash, sizeof entry->hash);
            hash = hash_bytes(hash, &entry->options_hash, sizeof entry->options_hash);
        }
    }
    return hash;
}

/* The same source for another device is not the same build. 0 if the program is unknown. */
static uint64_t hash_build(cl_program program, cl_uint device_count, const cl_device_id *devices,
                           const char *options)
{
    const struct traced_program *entry = handles_find(&programs, program);
    if (!entry || !entry->hash)
        return 0;
    cl_device_id all[DEVICE_LIMIT];
    size_t bytes = device_count * sizeof *all;
    if (!devices && !driver.clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof all, all, &bytes))
        devices = all;
    return hash_text(hash_bytes(entry->hash, devices, bytes), options);
}

/* Of a build that has succeeded. */
static bool cure_keeps_build(cl_program program, cl_uint count, const cl_device_id *devices,
                             const char *options, program_callback callback)
{
    cl_device_id all[KEPT_DEVICE_LIMIT];
    const struct traced_program *entry = handles_find(&programs, program);
    if (!entry || !entry->is_self_contained || callback ||
        (options && !options_are_self_contained(options)))
        return false;
    cl_uint all_count = build_whole_devices(program, count, devices, all);
    return all_count && build_is_self_contained(program, all_count, all);
}

cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                      const char *options, program_callback pfn_notify, void *user_data)
{
    CONNECT();
    struct record_call *call = call_begin(FUNCTION_clBuildProgram);
    if (call)
        call->object = hash_build(program, num_devices, device_list, options);
    cl_int status =
        driver.clBuildProgram(program, num_devices, device_list, options, pfn_notify, user_data);
    if (call && status == CL_SUCCESS &&
        !cure_keeps_build(program, num_devices, device_list, options, pfn_notify))
        call->flags |= CALL_ALWAYS_BUILT;
    call_end(call, status == CL_SUCCESS);
    return status;
}

cl_int clCompileProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                        const char *options, cl_uint num_input_headers,
                        const cl_program *input_headers, const char **header_include_names,
                        program_callback pfn_notify, void *user_data)
{
    CONNECT();
    struct record_call *call = call_begin(FUNCTION_clCompileProgram);
    struct traced_program *entry = call ? handles_find(&programs, program) : NULL;
    if (entry) {
        call->object = entry->options_hash =
            hash_programs(hash_build(program, num_devices, device_list, options), num_input_headers,
                          input_headers);
    }
    cl_int status =
        driver.clCompileProgram(program, num_devices, device_list, options, num_input_headers,
                                input_headers, header_include_names, pfn_notify, user_data);
    call_end(call, status == CL_SUCCESS);
    return status;
}

cl_program clLinkProgram(cl_context context, cl_uint num_devices, const cl_device_id *device_list,
                         const char *options, cl_uint num_input_programs,
                         const cl_program *input_programs, program_callback pfn_notify,
                         void *user_data, cl_int *errcode_ret)
{
    CONNECT();
    uint64_t hash = hash_programs(hash_text(0, options), num_input_programs, input_programs);
    struct record_call *call = call_begin(FUNCTION_clLinkProgram);
    if (call)
        call->object = hash;
    cl_program program =
        driver.clLinkProgram(context, num_devices, device_list, options, num_input_programs,
                             input_programs, pfn_notify, user_data, errcode_ret);
    call_end(call, program);
    program_made(program, hash);
    return program;
}

cl_int clSetProgramSpecializationConstant(cl_program program, cl_uint spec_id, size_t spec_size,
                                          const void *spec_value)
{
    CONNECT();
    cl_int status =
        driver.clSetProgramSpecializationConstant(program, spec_id, spec_size, spec_value);
    struct traced_program *entry = status == CL_SUCCESS ? handles_find(&programs, program) : NULL;
    if (entry)
        entry->hash =
            hash_bytes(hash_bytes(entry->hash, &spec_id, sizeof spec_id), spec_value, spec_size);
    return status;
}

cl_int clUnloadCompiler(void)
{
    CONNECT();
    struct record_call *call = call_begin(FUNCTION_clUnloadCompiler);
    cl_int status = driver.clUnloadCompiler();
    call_end(call, status == CL_SUCCESS);
    return status;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct kernel_name *)left)->text,
                  ((const struct kernel_name *)right)->text);
}

static struct kernel_name *add_name(const char *text)
{
    size_t size = strlen(text) + 1;
    struct kernel_name *name = calloc(1, sizeof *name + size);
    if (!name)
        return NULL;
    name->text = memcpy(name + 1, text, size);
    name->id = probe_string(text);
    if (tsearch(name, &names, compare_names))
        return name;
    free(name);
    return NULL;
}

static void kernel_made(cl_kernel kernel)
{
    struct traced_kernel *entry =
        driver_is_recorded() ? handles_claim(&kernel_entries, kernel, sizeof *entry) : NULL;
    if (!entry)
        return;
    entry->fresh_bytes = 0;
    entry->untouched_count = 0;
    char text[NAME_LIMIT] = "";
    driver.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof text - 1, text, NULL);
    const struct kernel_name key = {.text = text};
    pthread_mutex_lock(&names_lock);
    struct kernel_name **found = tfind(&key, &names, compare_names);
    entry->name = found ? *found : add_name(text);
    entry->block = driver_block;
    pthread_mutex_unlock(&names_lock);
}

struct kernel_name *kernel_name_of(cl_kernel kernel)
{
    const struct traced_kernel *entry = kernel ? handles_find(&kernel_entries, kernel) : NULL;
    return entry && entry->block == driver_block ? entry->name : NULL;
}

void kernel_adopt(cl_kernel kernel)
{
    if (!kernel_name_of(kernel))
        kernel_made(kernel);
}

void kernel_add_fresh(cl_kernel kernel, struct traced_memory *memory)
{
    struct traced_kernel *entry = handles_find(&kernel_entries, kernel);
    if (!entry)
        return;
    entry->fresh_bytes += memory->layout.bytes;
    uint32_t count = entry->untouched_count;
    if (count < MOST_UNTOUCHED_ARGUMENTS &&
        may_be_untouched(memory->layout.flags, memory->layout.bytes)) {
        entry->untouched[count] = memory;
        entry->untouched_count = count + 1;
    }
}

size_t kernel_untouched_arguments(cl_kernel kernel,
                                  struct traced_memory *list[MOST_UNTOUCHED_ARGUMENTS])
{
    const struct traced_kernel *entry = kernel ? handles_find(&kernel_entries, kernel) : NULL;
    size_t count = 0;
    for (size_t i = 0; entry && i < entry->untouched_count; i++) {
        struct traced_memory *memory = entry->untouched[i];
        if (!memory->touched)
            list[count++] = memory;
    }
    return count;
}

uint64_t kernel_take_fresh_bytes(cl_kernel kernel)
{
    struct traced_kernel *entry = kernel ? handles_find(&kernel_entries, kernel) : NULL;
    if (!entry || !entry->fresh_bytes)
        return 0;
    for (size_t i = atomic_exchange(&entry->untouched_count, 0); i-- > 0;)
        entry->untouched[i]->touched = true;
    return atomic_exchange(&entry->fresh_bytes, 0);
}

cl_kernel clCreateKernel(cl_program program, const char *kernel_name, cl_int *errcode_ret)
{
    CONNECT();
    struct record_call *call = call_begin(FUNCTION_clCreateKernel);
    cl_kernel kernel = driver.clCreateKernel(program, kernel_name, errcode_ret);
    call_end(call, kernel);
    kernel_made(kernel);
    return kernel;
}

cl_kernel clCloneKernel(cl_kernel source_kernel, cl_int *errcode_ret)
{
    CONNECT();
    struct record_call *call = call_begin(FUNCTION_clCloneKernel);
    cl_kernel kernel = driver.clCloneKernel(source_kernel, errcode_ret);
    call_end(call, kernel);
    kernel_made(kernel);
    return kernel;
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint num_kernels, cl_kernel *kernels,
                                cl_uint *num_kernels_ret)
{
    CONNECT();
    cl_uint own_count = 0;
    cl_uint *count = num_kernels_ret || !kernels ? num_kernels_ret : &own_count;
    struct record_call *call = call_begin(FUNCTION_clCreateKernelsInProgram);
    cl_int status = driver.clCreateKernelsInProgram(program, num_kernels, kernels, count);
    call_end(call, status == CL_SUCCESS);
    for (cl_uint i = 0; status == CL_SUCCESS && kernels && i < *count && i < num_kernels; i++)
        kernel_made(kernels[i]);
    return status;
}
