/* Hands each frame to the device through a channel, which measures the routes that this device
 * offers and takes the fastest. The thumbnails come back through another, one frame later, so the
 * host draws the next frame while the device works. */
#include <string.h>

#include <unstall/channel.h>

#include "frames.h"
#include "support/opencl.h"
#include "support/unstall_require.h"

static const char SOURCE[] =
    "kernel void shrink(read_only image2d_t frame, write_only image2d_t thumbnail, int step) {\n"
    "    int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
    "    write_imageui(thumbnail, at, read_imageui(frame, at * step));\n"
    "}\n";

static const size_t WHOLE_THUMBNAIL[3] = {THUMBNAIL_WIDTH, THUMBNAIL_HEIGHT, 1};

static unstall_channel *open_channel(cl_command_queue queue, unstall_direction direction,
                                     size_t width, size_t height)
{
    unstall_channel_options options = {.size = sizeof options,
                                       .queue = queue,
                                       .width = width,
                                       .height = height,
                                       .channel_order = CL_RGBA,
                                       .channel_type = CL_UNSIGNED_INT8,
                                       .direction = direction};
    unstall_channel *channel;
    unstall_channel_choice choice = {.size = sizeof choice};
    REQUIRE_OK(unstall_channel_create(&options, &channel));
    REQUIRE_OK(unstall_channel_get_choice(channel, &choice));
    fprintf(stderr, "%zu x %zu: chose \"%s\" in %.0f ms, by the %s\n", width, height, choice.name,
            (double)choice.measuring_ns / 1e6, choice.reason);
    return channel;
}

static void upload(unstall_channel *frames, int number)
{
    unstall_channel_frame frame;
    REQUIRE_OK(unstall_channel_acquire(frames, UNSTALL_FOREVER, &frame));
    frame_draw(frame.host, frame.row_pitch, number);
    REQUIRE_OK(unstall_channel_send(frames, &frame));
}

static void shrink_next(cl_command_queue queue, cl_kernel shrink, unstall_channel *frames,
                        unstall_channel *thumbnails)
{
    unstall_channel_frame frame, thumbnail;
    REQUIRE_OK(unstall_channel_receive(frames, UNSTALL_FOREVER, &frame));
    REQUIRE_OK(unstall_channel_acquire(thumbnails, UNSTALL_FOREVER, &thumbnail));
    OPENCL_REQUIRE(clSetKernelArg(shrink, 0, sizeof(cl_mem), &frame.memory));
    OPENCL_REQUIRE(clSetKernelArg(shrink, 1, sizeof(cl_mem), &thumbnail.memory));
    OPENCL_REQUIRE(
        clEnqueueNDRangeKernel(queue, shrink, 2, NULL, WHOLE_THUMBNAIL, NULL, 0, NULL, NULL));
    REQUIRE_OK(unstall_channel_send(thumbnails, &thumbnail));
    REQUIRE_OK(unstall_channel_release(frames, &frame));
}

static uint32_t download(unstall_channel *thumbnails, uint32_t checksum)
{
    unstall_channel_frame thumbnail;
    REQUIRE_OK(unstall_channel_receive(thumbnails, UNSTALL_FOREVER, &thumbnail));
    static unsigned char rows[THUMBNAIL_HEIGHT][THUMBNAIL_WIDTH * PIXEL_BYTES];
    for (size_t y = 0; y < THUMBNAIL_HEIGHT; y++)
        memcpy(rows[y], (char *)thumbnail.host + y * thumbnail.row_pitch, sizeof rows[y]);
    REQUIRE_OK(unstall_channel_release(thumbnails, &thumbnail));
    return thumbnail_checksum(checksum, (unsigned char *)rows);
}

int main(int argc, char **argv)
{
    int count = frame_count(argc, argv);
    struct opencl opencl = opencl_open();
    cl_command_queue queue = opencl_queue(&opencl, 0);
    cl_program program = opencl_build(&opencl, SOURCE);
    cl_kernel shrink = opencl_kernel(program, "shrink");
    const cl_int step = SHRINK;
    OPENCL_REQUIRE(clSetKernelArg(shrink, 2, sizeof step, &step));
    unstall_channel *frames = open_channel(queue, UNSTALL_TO_DEVICE, FRAME_WIDTH, FRAME_HEIGHT);
    unstall_channel *thumbnails =
        open_channel(queue, UNSTALL_TO_HOST, THUMBNAIL_WIDTH, THUMBNAIL_HEIGHT);

    uint32_t checksum = 0;
    for (int number = 0; number < count; number++) {
        upload(frames, number);
        shrink_next(queue, shrink, frames, thumbnails);
        if (number > 0)
            checksum = download(thumbnails, checksum);
    }
    frames_print(count, download(thumbnails, checksum));

    unstall_channel_destroy(thumbnails);
    unstall_channel_destroy(frames);
    clReleaseKernel(shrink);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    opencl_close(&opencl);
    return 0;
}
