/* What the examples do on the host: tell the time, keep busy, and sum up their output. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

static inline double host_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Stands for work of the program's own that takes this long. */
static inline void host_work_ms(double duration)
{
    double deadline = host_now_ms() + duration;
    while (host_now_ms() < deadline) {
    }
}

/* Folds the whole 64-bit words of `data` into `sum`, in an order-sensitive way. */
static inline uint64_t host_checksum(uint64_t sum, const void *data, size_t size)
{
    for (size_t offset = 0; offset + sizeof sum <= size; offset += sizeof sum) {
        uint64_t word;
        memcpy(&word, (const char *)data + offset, sizeof word);
        sum = (sum << 1 | sum >> 63) + word + 1;
    }
    return sum;
}
