/* Starts CUDA in the background: the cure for `init` and `module-load` in a first call.
 *
 *     unstall_warm_start(NULL);                  // as early as you can
 *     ...                                        // the program's own start-up
 *     unstall_warm_wait(0, UNSTALL_FOREVER);     // optional: CUDA calls are safe meanwhile
 *
 * What is warmed belongs to the process, so there is no handle to lose. It outlives the library
 * that asked for it: a plug-in that is unloaded and loaded again finds the context, the streams and
 * the pools as it left them. libunstall itself is never unloaded, so a plug-in must link the shared
 * library and not the static one.
 *
 * Kernels written with <<<...>>> are loaded by the CUDA runtime that is linked into your code, so
 * name them in `prepare`:
 *
 *     static int prepare(void *unused)
 *     {
 *         cudaFuncAttributes attributes;
 *         return cudaFuncGetAttributes(&attributes, my_kernel);
 *     }
 *
 * A library's constructor or DllMain may start a warm-up, but must not then wait for it or use CUDA
 * in any other way: the background thread needs the loader's lock to start the driver.
 *
 * Like any use of CUDA, this makes CUDA unusable in a child of fork(). If the main thread starts a
 * warm-up and then exits, the exit waits for it. On other threads, wait before you exit: the driver
 * can crash if it is unloaded while it starts.
 */
#ifndef UNSTALL_WARM_H
#define UNSTALL_WARM_H

#include <unstall/arena.h>
#include <unstall/pinned.h>

#ifdef __cplusplus
extern "C" {
#endif

struct CUmod_st; /* what a CUmodule points to */

typedef struct unstall_warm_image {
    const char *name;  /* for unstall_warm_module() */
    const void *image; /* a cubin, a fatbin, or PTX text; must stay until the device is ready */
} unstall_warm_image;

/* The steps run in the order of these fields. Strings and the array are copied. */
typedef struct unstall_warm_options {
    size_t size;
    int device;
    unsigned streams;        /* non-blocking streams for unstall_warm_stream(), up to 128 */
    size_t async_pool_bytes; /* put this much in cudaMallocAsync()'s pool, and make it keep it */
    size_t arena_bytes;      /* the capacity of unstall_warm_arena() */
    size_t pinned_bytes;     /* a buffer this large is made ready in unstall_warm_pinned() */
    const unstall_warm_image *modules; /* loaded with all their kernels, for the driver API */
    size_t module_count;

    /* A shared library to load, and to keep loaded from now on, so that its kernels stay on the
     * device however often the program loads and unloads it. On Windows the name is in the ANSI
     * code page, and DLLs are sought in its folder, the program's and the system's, but not the
     * PATH. */
    const char *library;
    const char *library_prepare; /* the name of a function in it, to call as `prepare` is */

    /* Runs on the background thread with the device current, and returns 0 or an error code: load
     * kernels and make cuBLAS handles here. Its code must stay loaded until the device is ready. */
    int (*prepare)(void *argument);
    void *argument;
} unstall_warm_options;

/* Never blocks, and touches no driver on this thread: even a missing driver is reported by
 * unstall_warm_wait(). A further start for the same device makes only what is missing, and runs its
 * own `prepare`; if no start is under way, it also forgets an earlier failure. A module is known by
 * its name alone. An arena that exists does not grow: asking for more is UNSTALL_LIMIT_REACHED. */
UNSTALL_API unstall_status unstall_warm_start(const unstall_warm_options *options);

/* UNSTALL_OK once every start for this device has ended, UNSTALL_NOT_READY after the timeout (0
 * polls), or the first failure of a start. If `prepare` failed, that is UNSTALL_DRIVER_ERROR, and
 * unstall_last_driver_code() gives what it returned. UNSTALL_OUT_OF_ORDER if there was no start, or
 * if `prepare` calls this with a timeout. */
UNSTALL_API unstall_status unstall_warm_wait(int device, uint32_t timeout_ms);

/* What was warmed. These stay the library's: don't destroy them. They never block, and return
 * UNSTALL_NOT_READY for what may still be coming, or UNSTALL_INVALID_ARGUMENT for what no start
 * asked for. `prepare` can call them. The arena and the pool have the default options, so detach
 * your own streams from the arena before destroying them. */
UNSTALL_API unstall_status unstall_warm_stream(int device, unsigned index, unstall_stream *stream);
UNSTALL_API unstall_status unstall_warm_arena(int device, unstall_arena **arena);
UNSTALL_API unstall_status unstall_warm_pinned(int device, unstall_pinned **pool);
UNSTALL_API unstall_status unstall_warm_module(int device, const char *name,
                                               struct CUmod_st **module);

/* Waits for starts under way and for the device, then destroys what was warmed and lets go of the
 * context. A program need not call this before it exits, and `prepare` cannot. */
UNSTALL_API unstall_status unstall_warm_stop(int device);

#ifdef __cplusplus
}
#endif

#endif
