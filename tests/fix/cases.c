/* cases NAME [ARGUMENT]: small programs for one rule of a cure each. They print what they see. */
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "support/opencl.h"

enum {
    KIB = 1024,
    BUILDS = 5,
    PATIENCE_MS = 60000,
};

#define SHOW(value) printf("%s: %ld\n", #value, (long)(value))

#define SHOW_TEXT(query, ...)                                                                      \
    do {                                                                                           \
        char text[512] = "";                                                                       \
        cl_int status_ = query(__VA_ARGS__, sizeof text, text, NULL);                              \
        printf("%s: %d %s\n", #__VA_ARGS__, status_, text);                                        \
    } while (0)

static struct opencl opencl;
static cl_command_queue queue;
static const char *argument;

static void sleep_a_millisecond(void)
{
    nanosleep(&(struct timespec){0, 1000000}, NULL);
}

static cl_mem make(size_t bytes)
{
    return opencl_buffer(&opencl, CL_MEM_READ_WRITE, bytes, NULL);
}

static void fill(cl_command_queue target, cl_mem buffer, cl_event *event)
{
    OPENCL_REQUIRE(clEnqueueFillBuffer(target, buffer, "x", 1, 0, KIB, 0, NULL, event));
}

/* As small_device.c gives it. */
static cl_ulong memory_in_use(void)
{
    cl_ulong bytes;
    clGetDeviceInfo(opencl.device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, sizeof bytes, &bytes, NULL);
    return bytes;
}

static cl_program from_source(const char *source)
{
    return clCreateProgramWithSource(opencl.context, 1, &source, NULL, NULL);
}

static int result_of(cl_kernel kernel)
{
    int result = 0;
    cl_mem buffer = make(sizeof result);
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    OPENCL_REQUIRE(clEnqueueTask(queue, kernel, 0, NULL, NULL));
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof result, &result, 0, NULL, NULL);
    clReleaseMemObject(buffer);
    return result;
}

static void show_result(cl_program program)
{
    cl_kernel kernel = opencl_kernel(program, "give");
    SHOW(result_of(kernel));
    clReleaseKernel(kernel);
}

#define GIVE                                                                                       \
    "kernel __attribute__((reqd_work_group_size(1, 1, 1))) void give(global int *out) {\n"         \
    "    *out = VALUE;\n"                                                                          \
    "}\n"

/* Everything that can be asked of a program whose build was served. */
static void questions(void)
{
    cl_program earlier[BUILDS];
    for (int i = 0; i < BUILDS; i++) {
        earlier[i] = from_source("/* This includes nothing. */\n" GIVE);
        SHOW(clBuildProgram(earlier[i], 1, &opencl.device, "-D VALUE=7", NULL, NULL));
        SHOW(i && earlier[i] == earlier[i - 1]);
    }
    cl_program program = earlier[BUILDS - 1];
    cl_build_status built;
    clGetProgramBuildInfo(program, opencl.device, CL_PROGRAM_BUILD_STATUS, sizeof built, &built,
                          NULL);
    SHOW(built);
    SHOW_TEXT(clGetProgramInfo, program, CL_PROGRAM_SOURCE);
    SHOW_TEXT(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES);
    SHOW_TEXT(clGetProgramBuildInfo, program, opencl.device, CL_PROGRAM_BUILD_OPTIONS);
    SHOW_TEXT(clGetProgramBuildInfo, program, opencl.device, CL_PROGRAM_BUILD_LOG);
    cl_kernel kernel;
    SHOW(clCreateKernelsInProgram(program, 1, &kernel, NULL));
    SHOW(clBuildProgram(program, 0, NULL, "-D VALUE=7", NULL, NULL));
    SHOW(clReleaseProgram(program));
    cl_program owner;
    SHOW(clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof owner, &owner, NULL));
    SHOW(owner == program);
    SHOW_TEXT(clGetProgramInfo, owner, CL_PROGRAM_KERNEL_NAMES);
    SHOW_TEXT(clGetKernelInfo, kernel, CL_KERNEL_ATTRIBUTES);
    SHOW_TEXT(clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_NAME);
    SHOW(result_of(kernel));
    SHOW(clReleaseKernel(kernel));

    program = earlier[BUILDS - 2];
    SHOW(clBuildProgram(program, 1, NULL, "", NULL, NULL));
    show_result(program);
    SHOW(clBuildProgram(program, 0, NULL, "-D VALUE=8", NULL, NULL));
    show_result(program);
}

/* PoCL keeps the arguments' names only if the options are NULL. */
static void no_options(void)
{
    for (int i = 0; i < 2 * BUILDS; i++) {
        cl_program program = from_source("#define VALUE 1\n" GIVE);
        SHOW(clBuildProgram(program, 0, NULL, i < 3 ? "" : NULL, NULL, NULL));
        SHOW_TEXT(clGetKernelArgInfo, opencl_kernel(program, "give"), 0, CL_KERNEL_ARG_NAME);
    }
}

/* rusticl forgets the options of a binary, and shuffles its kernels. */
static void several_kernels(void)
{
    enum {
        KERNELS = 4
    };
    for (int i = 0; i < 3 * BUILDS; i++) {
        cl_program program = from_source("kernel void ab(global int *x) { *x = 1; }\n"
                                         "kernel void a(global int *x) { *x = 2; }\n"
                                         "kernel void abc(global int *x) { *x = 3; }\n"
                                         "kernel void b(global int *x) { *x = VALUE; }\n");
        SHOW(clBuildProgram(program, 0, NULL, "-DVALUE=4", NULL, NULL));
        SHOW_TEXT(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES);
        SHOW_TEXT(clGetProgramBuildInfo, program, opencl.device, CL_PROGRAM_BUILD_OPTIONS);
        cl_kernel kernels[KERNELS];
        OPENCL_REQUIRE(clCreateKernelsInProgram(program, KERNELS, kernels, NULL));
        for (int k = 0; k < KERNELS; k++) {
            SHOW(result_of(kernels[k]));
            clReleaseKernel(kernels[k]);
        }
        cl_int linked = CL_SUCCESS;
        if (i == 2 * BUILDS - 1)
            clLinkProgram(opencl.context, 0, NULL, "", 1, &program, NULL, NULL, &linked);
        SHOW(linked);
    }
}

/* The header changes before the last build. The argument is the source's first line. */
static void header(void)
{
    char source[512];
    snprintf(source, sizeof source, "%s\n" GIVE, argument);
    for (int i = 1; i <= BUILDS - 1; i++) {
        FILE *file = fopen("value.h", "w");
        fprintf(file, "#define VALUE %d\n", i == BUILDS - 1);
        fclose(file);
        cl_program program = from_source(source);
        OPENCL_REQUIRE(clBuildProgram(program, 0, NULL, "-I .", NULL, NULL));
        if (i == BUILDS - 1)
            show_result(program);
    }
}

static void rebuilds(void)
{
    for (int i = 0; i < 2 * BUILDS; i++) {
        cl_program program = opencl_build(&opencl, "#define VALUE 1\n" GIVE);
        show_result(program);
        clReleaseProgram(program);
    }
}

static void CL_CALLBACK on_built(cl_program program, void *data)
{
    (void)program;
    (void)data;
}

static void add_second_device(void)
{
    cl_device_id devices[2];
    OPENCL_REQUIRE(clGetDeviceIDs(opencl.platform, CL_DEVICE_TYPE_ALL, 2, devices, NULL));
    opencl.context = clCreateContext(NULL, 2, devices, NULL, NULL, NULL);
    queue = opencl_queue(&opencl, 0);
}

static void use_sub_device(void)
{
    const cl_device_partition_property one_unit[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1,
                                                     CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
    OPENCL_REQUIRE(clCreateSubDevices(opencl.device, one_unit, 1, &opencl.device, NULL));
    opencl.context = clCreateContext(NULL, 1, &opencl.device, NULL, NULL, NULL);
    queue = opencl_queue(&opencl, 0);
}

/* The argument is a build option, "callback", "one-of-two" devices, "sub-device", or "header" for
 * an #include that is cut in two. */
static void rebuilds_with(void)
{
    if (strcmp(argument, "one-of-two") == 0)
        add_second_device();
    if (strcmp(argument, "sub-device") == 0)
        use_sub_device();
    bool has_header = strcmp(argument, "header") == 0;
    const char *pieces[] = {has_header ? "#inc" : "", has_header ? "lude \"value.h\"\n" : "", GIVE};
    char options[64];
    snprintf(options, sizeof options, "-I . -DVALUE=1 %s", *argument == '-' ? argument : "");
    for (int i = 0; i < 3 * BUILDS; i++) {
        cl_program program = clCreateProgramWithSource(opencl.context, 3, pieces, NULL, NULL);
        OPENCL_REQUIRE(clBuildProgram(program, 1, &opencl.device, options,
                                      strcmp(argument, "callback") == 0 ? on_built : NULL, NULL));
        show_result(program);
        clReleaseProgram(program);
    }
}

/* Each thread's programs come and go while the others run theirs. */
static void *rebuild_and_count(void *wrong)
{
    cl_command_queue own = opencl_queue(&opencl, 0);
    for (size_t i = 0; i < BUILDS + 1; i++) {
        cl_program program = opencl_build(
            &opencl, "kernel void size(global int *out) { *out = get_local_size(0); }");
        cl_kernel kernel = opencl_kernel(program, "size");
        int result = 0;
        size_t size = i % 3 + 1;
        cl_mem buffer = make(sizeof result);
        clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
        clEnqueueNDRangeKernel(own, kernel, 1, NULL, &size, &size, 0, NULL, NULL);
        clEnqueueReadBuffer(own, buffer, CL_TRUE, 0, sizeof result, &result, 0, NULL, NULL);
        *(int *)wrong += result != (int)size;
        clReleaseKernel(kernel);
        clReleaseProgram(program);
        clReleaseMemObject(buffer);
    }
    return NULL;
}

static void rebuilds_in_threads(void)
{
    pthread_t threads[2];
    int wrong[2] = {0};
    /* As with a PoCL that was built with its cache off. */
    if (strcmp(argument, "unset") == 0)
        unsetenv("POCL_KERNEL_CACHE");
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, rebuild_and_count, &wrong[i]);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    SHOW(wrong[0] + wrong[1]);
}

static void own_variable(void)
{
    for (int i = 0; i < BUILDS; i++) {
        cl_program program = from_source("global int next = 3;\n#define VALUE next++\n" GIVE);
        OPENCL_REQUIRE(clBuildProgram(program, 0, NULL, "-cl-std=CL3.0", NULL, NULL));
        show_result(program);
        clReleaseProgram(program);
    }
}

static void out_of_memory(void)
{
    clReleaseMemObject(make(512 * KIB));
    SHOW(memory_in_use());
    cl_int status;
    clCreateBuffer(opencl.context, 0, 16 * KIB * KIB, NULL, &status);
    SHOW(status);
    clCreateBuffer(opencl.context, 0, 1, NULL, &status);
    SHOW(status);
}

static void held_memory(void)
{
    for (size_t i = 0; i < 8; i++)
        clReleaseMemObject(make(256 * KIB + i));
    SHOW(memory_in_use() / KIB);
    for (int ms = 0; ms < PATIENCE_MS && memory_in_use(); ms++)
        sleep_a_millisecond();
    SHOW(memory_in_use());
    cl_mem buffer = make(KIB);
    SHOW(clReleaseMemObject(buffer));
    SHOW(clReleaseMemObject(buffer));
    clReleaseCommandQueue(queue);
    clReleaseContext(opencl.context);
    SHOW(memory_in_use());
}

/* As in PyOpenCL, after CommandQueue(create_some_context()). */
static void only_queue_held(void)
{
    clReleaseContext(opencl.context);
    for (int i = 0; i < 3; i++)
        clReleaseMemObject(make(KIB));
    SHOW(memory_in_use());
    clReleaseCommandQueue(queue);
    SHOW(memory_in_use());
}

/* The argument is the size in KiB. */
static void three_pairs(void)
{
    for (int i = 0; i < 3; i++) {
        cl_mem first = make(strtoul(argument, NULL, 10) * KIB);
        clReleaseMemObject(make(strtoul(argument, NULL, 10) * KIB));
        clReleaseMemObject(first);
    }
}

static void note_destruction(cl_mem buffer, void *flag)
{
    (void)buffer;
    *(bool *)flag = true;
}

static void destructor(void)
{
    bool is_destroyed = false;
    cl_mem buffer = make(KIB);
    clSetMemObjectDestructorCallback(buffer, note_destruction, &is_destroyed);
    clReleaseMemObject(buffer);
    SHOW(is_destroyed);
}

static void no_size_twice(void)
{
    bool is_large = argument;
    for (size_t i = 1; i <= (is_large ? 20 : 600); i++)
        clReleaseMemObject(make(is_large ? 256 * KIB + i : i));
}

/* The argument says what shows, or fails to show, that the buffer's command has ended. */
static void reuse_after(void)
{
    bool is_out_of_order = strcmp(argument, "out-of-order read") == 0;
    cl_command_queue own =
        opencl_queue(&opencl, is_out_of_order ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0);
    cl_mem other = make(2 * KIB);
    cl_mem buffer = make(KIB);
    cl_event earlier;
    cl_event event;
    char byte = 0;
    fill(own, other, &earlier);
    fill(own, buffer, &event);
    clReleaseMemObject(buffer);
    if (strcmp(argument, "finish") == 0 || strcmp(argument, "other finish") == 0)
        clFinish(*argument == 'f' ? own : queue);
    else if (strcmp(argument, "event") == 0 || strcmp(argument, "earlier event") == 0)
        clWaitForEvents(1, strchr(argument, ' ') ? &earlier : &event);
    else if (strstr(argument, "read"))
        clEnqueueReadBuffer(own, other, CL_TRUE, 0, 1, &byte, 0, NULL, NULL);
    else if (strcmp(argument, "write") == 0)
        clEnqueueWriteBuffer(own, other, CL_TRUE, 0, 1, &byte, 0, NULL, NULL);
    else
        clReleaseCommandQueue(own);
    make(KIB);
    clWaitForEvents(1, &event);
}

static bool has_ended(cl_event event)
{
    cl_int status;
    clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    return status == CL_COMPLETE;
}

static void CL_CALLBACK do_nothing(cl_mem buffer, void *data)
{
    (void)buffer;
    (void)data;
}

static void await_fill(cl_mem buffer, cl_event event)
{
    static cl_command_queue other;
    if (strcmp(argument, "event") == 0 || strcmp(argument, "out-of-order") == 0) {
        clWaitForEvents(1, &event);
    } else if (strcmp(argument, "other-queue") == 0) {
        other = other ? other : opencl_queue(&opencl, 0);
        clFlush(queue);
        clEnqueueReadBuffer(other, buffer, CL_TRUE, 0, 1, &(char){0}, 1, &event, NULL);
    } else if (strcmp(argument, "poll") != 0) {
        clFinish(queue);
    }
    while (!has_ended(event))
        sleep_a_millisecond();
}

/* The argument is "poll", "large", or what is done to each buffer before a fill and a clFinish().
 */
static void buffer_each_step(void)
{
    const size_t bytes = (strcmp(argument, "large") == 0 ? 65 : 40) * KIB * KIB;
    bool is_argument = strcmp(argument, "argument") == 0;
    cl_kernel kernel =
        is_argument ? clCreateKernel(opencl_build(&opencl, "#define VALUE 1\n" GIVE), "give", NULL)
                    : NULL;
    if (strcmp(argument, "out-of-order") == 0)
        queue = opencl_queue(&opencl, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    if (strcmp(argument, "upload") == 0)
        clEnqueueWriteBuffer(opencl_queue(&opencl, 0), make(1), CL_TRUE, 0, 1, "", 0, NULL, NULL);
    for (int step = 0; step < 20; step++) {
        if (strcmp(argument, "context") == 0) {
            clReleaseCommandQueue(queue);
            clReleaseContext(opencl.context);
            opencl = opencl_open();
            queue = opencl_queue(&opencl, 0);
        }
        cl_mem buffer = make(bytes);
        if (is_argument)
            OPENCL_REQUIRE(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
        if (strcmp(argument, "destructor") == 0)
            OPENCL_REQUIRE(clSetMemObjectDestructorCallback(buffer, do_nothing, NULL));
        if (strcmp(argument, "sub-buffer") == 0)
            clReleaseMemObject(clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                                 &(cl_buffer_region){0, KIB}, NULL));
        cl_event event;
        OPENCL_REQUIRE(clEnqueueFillBuffer(queue, buffer, "four", 4, 0, bytes, 0, NULL, &event));
        await_fill(buffer, event);
        clReleaseEvent(event);
        clReleaseMemObject(buffer);
    }
}

/* Only a buffer that is made once has pages to fault in. */
static void copy_each_step(void)
{
    const size_t bytes = 40 * KIB * KIB;
    OPENCL_REQUIRE(clEnqueueFillBuffer(queue, make(bytes), "four", 4, 0, bytes, 0, NULL, NULL));
    clFinish(queue);
    void *host = calloc(1, bytes);
    for (int step = 0; step < 20; step++) {
        cl_mem buffer = opencl_buffer(&opencl, CL_MEM_COPY_HOST_PTR, bytes, host);
        fill(queue, buffer, NULL);
        clFinish(queue);
        clReleaseMemObject(buffer);
    }
    free(host);
}

/* The argument is how many milliseconds the host may stay away. */
static void goes_away(void)
{
    cl_mem buffer = make(KIB);
    cl_event event;
    fill(queue, buffer, &event);
    for (long ms = strtol(argument, NULL, 10); ms > 0 && !has_ended(event); ms--)
        sleep_a_millisecond();
    SHOW(has_ended(event));
    clFinish(queue);
}

static void goes_away_often(void)
{
    cl_mem buffer = make(KIB);
    for (int round = 0; round < 40; round++) {
        fill(queue, buffer, NULL);
        nanosleep(&(struct timespec){0, 20000000}, NULL);
        clFinish(queue);
    }
}

/* After a quiet spell, it stays away for less than the time between two of the cure's looks. */
static void goes_away_briefly(void)
{
    cl_mem buffer = make(KIB);
    fill(queue, buffer, NULL);
    clFinish(queue);
    nanosleep(&(struct timespec){0, 400000000}, NULL);
    bool has_run = false;
    for (int round = 0; round < 1000 && !has_run; round++) {
        cl_event event;
        fill(queue, buffer, &event);
        nanosleep(&(struct timespec){0, 3000000}, NULL);
        has_run = has_ended(event);
        clFinish(queue);
        clReleaseEvent(event);
    }
    SHOW(has_run);
}

/* The cures' thread is running as the program forks, and as both exit. */
static void forks(void)
{
    clReleaseMemObject(make(KIB));
    pid_t child = fork();
    if (child == 0)
        exit(7);
    int status;
    waitpid(child, &status, 0);
    SHOW(WEXITSTATUS(status));
    make(KIB);
}

int main(int count, char **arguments)
{
#define CASE(name)                                                                                 \
    {                                                                                              \
#name, name                                                                                \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {CASE(questions),       CASE(header),
                 CASE(rebuilds),        CASE(out_of_memory),
                 CASE(held_memory),     CASE(destructor),
                 CASE(no_size_twice),   CASE(reuse_after),
                 CASE(goes_away),       CASE(goes_away_often),
                 CASE(forks),           CASE(no_options),
                 CASE(several_kernels), CASE(buffer_each_step),
                 CASE(rebuilds_with),   CASE(only_queue_held),
                 CASE(three_pairs),     CASE(goes_away_briefly),
                 CASE(copy_each_step),  CASE(rebuilds_in_threads),
                 CASE(own_variable)};
    for (size_t i = 0; count > 1 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(arguments[1], cases[i].name) == 0) {
            argument = arguments[2];
            prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0); /* huge pages fault too seldom to be priced */
            opencl = opencl_open();
            queue = opencl_queue(&opencl, 0);
            cases[i].run();
            return EXIT_SUCCESS;
        }
    }
    return EXIT_FAILURE;
}
