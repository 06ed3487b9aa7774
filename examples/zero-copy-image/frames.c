/* Draws frames, times what lies between them, and checks thumbnails. */
#include "frames.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/host_work.h"

enum {
    DEFAULT_FRAMES = 60,
    MAX_FRAMES = 1000000,
};

static double last_drawn_ms;
static double between_ms;

int frame_count(int argc, char **argv)
{
    if (argc < 2)
        return DEFAULT_FRAMES;
    char *end;
    long count = strtol(argv[1], &end, 10);
    if (argc > 2 || *end || count < 1 || count > MAX_FRAMES) {
        fprintf(stderr, "usage: %s [FRAMES]\n", argv[0]);
        exit(2);
    }
    return (int)count;
}

void frame_draw(unsigned char *pixels, size_t row_pitch, int frame)
{
    if (frame > 0)
        between_ms += host_now_ms() - last_drawn_ms;
    const size_t row_bytes = (size_t)FRAME_WIDTH * PIXEL_BYTES;
    for (int y = 0; y < FRAME_HEIGHT; y++) {
        unsigned char *row = pixels + (size_t)y * row_pitch;
        size_t edge = (size_t)(y + frame * SHRINK) % FRAME_WIDTH * PIXEL_BYTES;
        memset(row, y + frame, edge);
        memset(row + edge, y - frame, row_bytes - edge);
    }
    last_drawn_ms = host_now_ms();
}

void frames_print(int count, uint32_t checksum)
{
    const int gaps = count - 1;
    if (gaps > 0)
        fprintf(stderr, "%.2f ms between drawing one frame and the next\n", between_ms / gaps);
    printf("%d frames, checksum %08x\n", count, checksum);
}

uint32_t thumbnail_checksum(uint32_t checksum, const unsigned char *thumbnail)
{
    for (size_t i = 0; i < THUMBNAIL_BYTES; i++)
        checksum = checksum * 31 + thumbnail[i];
    return checksum;
}
