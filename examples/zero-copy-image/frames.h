/* The work of zero-copy-image: draw 4K frames on the host, and shrink each one on the device. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    FRAME_WIDTH = 3840,
    FRAME_HEIGHT = 2160,
    PIXEL_BYTES = 4,
    FRAME_BYTES = FRAME_WIDTH * FRAME_HEIGHT * PIXEL_BYTES,
    /* A thumbnail holds the first pixel of each square of this side. */
    SHRINK = 16,
    THUMBNAIL_WIDTH = FRAME_WIDTH / SHRINK,
    THUMBNAIL_HEIGHT = FRAME_HEIGHT / SHRINK,
    THUMBNAIL_BYTES = THUMBNAIL_WIDTH * THUMBNAIL_HEIGHT * PIXEL_BYTES,
};

/* The number of frames asked for on the command line. */
int frame_count(int argc, char **argv);

/* Writes every pixel of a frame. */
void frame_draw(unsigned char *pixels, size_t row_pitch, int frame);

/* The result goes to standard output, and the time to standard error. */
void frames_print(int count, uint32_t checksum);

uint32_t thumbnail_checksum(uint32_t checksum, const unsigned char *thumbnail);
