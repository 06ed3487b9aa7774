/* The cases of compile-once. */
#include <pthread.h>

#include "cases.h"

enum {
    BUILDS = 5
};

#define SHOW_TEXT(query, ...)                                                                      \
    do {                                                                                           \
        char text[512] = "";                                                                       \
        cl_int status_ = query(__VA_ARGS__, sizeof text, text, NULL);                              \
        printf("%s: %d %s\n", #__VA_ARGS__, status_, text);                                        \
    } while (0)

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

/* Everything that can be asked of a program whose build was served. */
void questions(void)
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
void no_options(void)
{
    for (int i = 0; i < 2 * BUILDS; i++) {
        cl_program program = from_source("#define VALUE 1\n" GIVE);
        SHOW(clBuildProgram(program, 0, NULL, i < 3 ? "" : NULL, NULL, NULL));
        SHOW_TEXT(clGetKernelArgInfo, opencl_kernel(program, "give"), 0, CL_KERNEL_ARG_NAME);
    }
}

/* rusticl forgets the options of a binary, and shuffles its kernels. */
void several_kernels(void)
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
void header(void)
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

void rebuilds(void)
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
void rebuilds_with(void)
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

void rebuilds_in_threads(void)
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

void own_variable(void)
{
    for (int i = 0; i < BUILDS; i++) {
        cl_program program = from_source("global int next = 3;\n#define VALUE next++\n" GIVE);
        OPENCL_REQUIRE(clBuildProgram(program, 0, NULL, "-cl-std=CL3.0", NULL, NULL));
        show_result(program);
        clReleaseProgram(program);
    }
}
