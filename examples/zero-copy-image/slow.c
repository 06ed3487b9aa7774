/* Hands each frame to the device through an aligned CL_MEM_USE_HOST_PTR image. That looks like
 * zero-copy, and the map even returns the host pointer, but most drivers copy the whole frame at
 * the map and again at the unmap. */
#include <stdio.h>
#include <stdlib.h>

#include "frames.h"
#include "support/opencl.h"

enum {
    PAGE_BYTES = 4096,
};

static const char SOURCE[] =
    "kernel void shrink(read_only image2d_t frame, write_only image2d_t thumbnail, int step) {\n"
    "    int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
    "    write_imageui(thumbnail, at, read_imageui(frame, at * step));\n"
    "}\n";

static const size_t ORIGIN[3] = {0, 0, 0};
static const size_t WHOLE_FRAME[3] = {FRAME_WIDTH, FRAME_HEIGHT, 1};
static const size_t WHOLE_THUMBNAIL[3] = {THUMBNAIL_WIDTH, THUMBNAIL_HEIGHT, 1};

static void upload(cl_command_queue queue, cl_mem image, int frame)
{
    cl_int status;
    size_t row_pitch;
    unsigned char *pixels =
        clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_WRITE, ORIGIN, WHOLE_FRAME, &row_pitch,
                          NULL, 0, NULL, NULL, &status);
    OPENCL_REQUIRE(status);
    frame_draw(pixels, row_pitch, frame);
    OPENCL_REQUIRE(clEnqueueUnmapMemObject(queue, image, pixels, 0, NULL, NULL));
}

static void download(cl_command_queue queue, cl_mem thumbnail, cl_mem buffer, unsigned char *pixels)
{
    OPENCL_REQUIRE(clEnqueueCopyImageToBuffer(queue, thumbnail, buffer, ORIGIN, WHOLE_THUMBNAIL, 0,
                                              0, NULL, NULL));
    OPENCL_REQUIRE(
        clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, THUMBNAIL_BYTES, pixels, 0, NULL, NULL));
}

int main(int argc, char **argv)
{
    int frames = frame_count(argc, argv);
    unsigned char *host_frame = aligned_alloc(PAGE_BYTES, FRAME_BYTES);
    if (!host_frame)
        OPENCL_REQUIRE(CL_OUT_OF_HOST_MEMORY);

    struct opencl opencl = opencl_open();
    cl_command_queue queue = opencl_queue(&opencl, 0);
    cl_program program = opencl_build(&opencl, SOURCE);
    cl_kernel shrink = opencl_kernel(program, "shrink");
    cl_mem image = opencl_image(&opencl, CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, FRAME_WIDTH,
                                FRAME_HEIGHT, host_frame);
    cl_mem thumbnail =
        opencl_image(&opencl, CL_MEM_WRITE_ONLY, THUMBNAIL_WIDTH, THUMBNAIL_HEIGHT, NULL);
    cl_mem buffer = opencl_buffer(&opencl, CL_MEM_READ_WRITE, THUMBNAIL_BYTES, NULL);
    const cl_int step = SHRINK;
    OPENCL_REQUIRE(clSetKernelArg(shrink, 0, sizeof(cl_mem), &image));
    OPENCL_REQUIRE(clSetKernelArg(shrink, 1, sizeof(cl_mem), &thumbnail));
    OPENCL_REQUIRE(clSetKernelArg(shrink, 2, sizeof step, &step));

    static unsigned char pixels[THUMBNAIL_BYTES];
    uint32_t checksum = 0;
    for (int frame = 0; frame < frames; frame++) {
        upload(queue, image, frame);
        OPENCL_REQUIRE(
            clEnqueueNDRangeKernel(queue, shrink, 2, NULL, WHOLE_THUMBNAIL, NULL, 0, NULL, NULL));
        download(queue, thumbnail, buffer, pixels);
        checksum = thumbnail_checksum(checksum, pixels);
    }
    frames_print(frames, checksum);

    clReleaseMemObject(buffer);
    clReleaseMemObject(thumbnail);
    clReleaseMemObject(image);
    clReleaseKernel(shrink);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    opencl_close(&opencl);
    free(host_frame);
    return 0;
}
