/* What the report must know of the cures to price them. */
#pragma once

enum {
    FEWEST_BUILDS_BEFORE_KEEPING = 3,
    MOST_BUILDS_BEFORE_KEEPING = 12,
    MOST_KEPT_BUFFERS = 128,
    MOST_KEPT_BUFFER_BYTES = 1 << 30,
    /* Kept buffers take at most this part of the host's memory, and of the smallest device's. */
    KEPT_BUFFER_SHARE = 16,
    /* While flushing pays, a queue is flushed after one to two of these with no new command. */
    FLUSH_TICK_NS = 500000,
    /* The driver can take an upload of 1 MiB without waiting for its stream. This is well clear. */
    SMALLEST_STAGED_COPY = 8 << 20,
    /* With many cores, the threshold is higher. It is at most this. */
    SURELY_STAGED_COPY = 12 << 20,
    /* Pinning the slots takes 2 to 10 ms. The driver needs 10 ms for this much, at 12.6 GB/s. */
    BYTES_BEFORE_STAGING = 128 << 20,
};
