/* The cases of reuse-buffers. */
#include "cases.h"

/* As small_device.c gives it. */
static cl_ulong memory_in_use(void)
{
    cl_ulong bytes;
    clGetDeviceInfo(opencl.device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, sizeof bytes, &bytes, NULL);
    return bytes;
}

void out_of_memory(void)
{
    clReleaseMemObject(make(512 * KIB));
    SHOW(memory_in_use());
    cl_int status;
    clCreateBuffer(opencl.context, 0, 16 * KIB * KIB, NULL, &status);
    SHOW(status);
    clCreateBuffer(opencl.context, 0, 1, NULL, &status);
    SHOW(status);
}

void held_memory(void)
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
void only_queue_held(void)
{
    clReleaseContext(opencl.context);
    for (int i = 0; i < 3; i++)
        clReleaseMemObject(make(KIB));
    SHOW(memory_in_use());
    clReleaseCommandQueue(queue);
    SHOW(memory_in_use());
}

/* The argument is the size in KiB. */
void three_pairs(void)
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

void destructor(void)
{
    bool is_destroyed = false;
    cl_mem buffer = make(KIB);
    clSetMemObjectDestructorCallback(buffer, note_destruction, &is_destroyed);
    clReleaseMemObject(buffer);
    SHOW(is_destroyed);
}

void no_size_twice(void)
{
    bool is_large = argument;
    for (size_t i = 1; i <= (is_large ? 20 : 600); i++)
        clReleaseMemObject(make(is_large ? 256 * KIB + i : i));
}

/* The argument says what shows, or fails to show, that the buffer's command has ended. */
void reuse_after(void)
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
    } else if (strcmp(argument, "two-events") == 0) {
        other = other ? other : opencl_queue(&opencl, 0);
        cl_event both[] = {event, NULL};
        fill(other, make(KIB), &both[1]);
        clWaitForEvents(2, both);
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
void buffer_each_step(void)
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
void copy_each_step(void)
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
