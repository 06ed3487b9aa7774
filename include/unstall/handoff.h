/* Passes buffers between pipeline stages that have their own streams: the cure for a wait that
 * catches a later frame, and for stages that synchronise to stay safe.
 *
 * A hand-off is one stage's output: a few buffers that go round. An event is recorded when a buffer
 * is *sent* and travels with it, so a receiver waits for that frame and nothing after it. Another
 * is recorded when a receiver releases it, so the next writer can't overtake a reader.
 *
 *     // The sender, on stream a
 *     unstall_handoff_acquire(out, a, timeout, &parcel);
 *     write<<<grid, block, 0, a>>>(parcel.data);
 *     unstall_handoff_send(&parcel, a);
 *
 *     // Receiver 0, on stream b
 *     unstall_handoff_receive(out, 0, b, timeout, &parcel);
 *     read<<<grid, block, 0, b>>>(parcel.data);
 *     unstall_handoff_release(&parcel, b);
 *
 * No call but create and destroy waits for the device. A timeout is for another *thread* to send
 * or release; when one thread drives all the stages, pass 0. Don't call a hand-off from a
 * cudaLaunchHostFunc() callback, or on a stream that is being captured.
 *
 * Fan-out: every receiver gets every parcel. Fan-in: several stages send to one hand-off, or one
 * stage joins several. In Holoscan's terms:
 *
 *     receive_cuda_stream()    unstall_handoff_join()
 *     receive_cuda_streams()   unstall_handoff_list()
 *     set_cuda_stream()        the stream named in unstall_handoff_send()
 */
#ifndef UNSTALL_HANDOFF_H
#define UNSTALL_HANDOFF_H

#include <unstall/status.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct unstall_handoff unstall_handoff;

/* With neither `buffer_bytes` nor `buffers`, parcels carry only their order and their tag. */
typedef struct unstall_handoff_options {
    size_t size;
    size_t buffer_bytes;         /* allocate buffers of this size on the device ... */
    void *const *buffers;        /* ... or pass these round: `depth` of them, which stay yours */
    const int *receiver_devices; /* one for each receiver. Default: all on `device` */
    int device;                  /* of the senders' streams */
    unsigned depth;              /* how many buffers go round, up to 65,536. Default: 3 */
    unsigned receivers;          /* numbered from 0, up to 256. Default: 1 */
    unsigned reserved;
} unstall_handoff_options;

/* A turn with one buffer. It may be copied, and is spent once it is sent or released. */
typedef struct unstall_parcel {
    void *data;
    size_t bytes;             /* starts as `buffer_bytes`; the sender may change it */
    uint64_t tag;             /* starts as 0; the sender may change it */
    uint64_t sequence;        /* for receivers: how many were sent before it */
    unstall_stream stream;    /* for receivers: the stream that it was sent on */
    struct CUevent_st *ready; /* for receivers: complete once it is written; lent until release */

    /* The library's own. */
    unstall_handoff *handoff;
    uint64_t ticket;
    unsigned slot;
    unsigned holder;
} unstall_parcel;

typedef struct unstall_handoff_input {
    unstall_handoff *handoff;
    size_t receiver;
} unstall_handoff_input;

/* Blocks as cudaMalloc() does, and while the driver starts. */
UNSTALL_API unstall_status unstall_handoff_create(const unstall_handoff_options *options,
                                                  unstall_handoff **handoff);

/* Waits for the device if the hand-off allocated its buffers. No thread may still be waiting on it:
 * close it, and let them return first. */
UNSTALL_API void unstall_handoff_destroy(unstall_handoff *handoff);

/* Takes the buffer that came back first, and makes `stream` wait for its last readers. Returns
 * UNSTALL_NOT_READY if none was released within the timeout, or UNSTALL_CLOSED. */
UNSTALL_API unstall_status unstall_handoff_acquire(unstall_handoff *handoff, unstall_stream stream,
                                                   uint32_t timeout_ms, unstall_parcel *parcel);

/* Sends an acquired parcel to every receiver: it is ready after the work now in `stream`. That may
 * be another stream than it was acquired on, if you have ordered it after that one. After a close,
 * returns UNSTALL_CLOSED, and the parcel is still yours to release. */
UNSTALL_API unstall_status unstall_handoff_send(const unstall_parcel *parcel,
                                                unstall_stream stream);

/* Takes this receiver's next parcel, and makes `stream` wait until it is ready. Returns
 * UNSTALL_NOT_READY if none was sent within the timeout, or UNSTALL_CLOSED after the last. */
UNSTALL_API unstall_status unstall_handoff_receive(unstall_handoff *handoff, unsigned receiver,
                                                   unstall_stream stream, uint32_t timeout_ms,
                                                   unstall_parcel *parcel);

/* Receives one parcel from each of `count` inputs onto `stream`, or none at all. */
UNSTALL_API unstall_status unstall_handoff_join(const unstall_handoff_input *inputs, size_t count,
                                                unstall_stream stream, uint32_t timeout_ms,
                                                unstall_parcel *parcels);

/* The same, but makes no stream wait: the parcels list their streams and events. Wait for a
 * parcel's `ready` event before reading it. Waiting for its stream could catch later frames. */
UNSTALL_API unstall_status unstall_handoff_list(const unstall_handoff_input *inputs, size_t count,
                                                uint32_t timeout_ms, unstall_parcel *parcels);

/* Gives a parcel back: its buffer is written again only after the work now in `stream`, and the
 * same for the other receivers. Name the stream that used the buffer; if none did, any of the
 * device's will do. A sender may release a parcel instead of sending it. */
UNSTALL_API unstall_status unstall_handoff_release(const unstall_parcel *parcel,
                                                   unstall_stream stream);

/* Ends the sending, and wakes every waiting thread. What was sent can still be received. Either
 * side may close, more than once. Never blocks. */
UNSTALL_API unstall_status unstall_handoff_close(unstall_handoff *handoff);

#ifdef __cplusplus
}
#endif

#endif
