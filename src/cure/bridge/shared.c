/* The route that imports the textures' memory once, and orders each hand-over with a semaphore.
 * A wait is queued only after its signal has been, so no failure leaves a queue stuck. */
#include "internal.h"

/* CUDA takes over a file descriptor that it imports, but never a Windows handle. */
static unstall_status settle_handle(union shared_handle handle, unstall_status imported)
{
#ifdef _WIN32
    os_handle_close(handle.win32.handle);
#else
    if (imported != UNSTALL_OK)
        os_handle_close(handle.fd);
#endif
    return imported;
}

unstall_status bridge_shared_import_texture(unstall_bridge *bridge, struct texture *texture,
                                            const struct memory_import *import, bool drawn_to)
{
    CUexternalMemory memory;
    TRY(settle_handle(import->handle,
                      INTEROP_CALL(bridge, cuImportExternalMemory, &memory, import)));
    texture->memory = memory;

    const struct bridge_format *format = bridge_format(texture->shape.format);
    struct array_mapping mapping = {
        .array = {.width = texture->shape.width,
                  .height = texture->shape.height,
                  .element = format->element,
                  .channels = format->channels,
                  .flags =
                      INTEROP_ARRAY_SURFACE | (drawn_to ? INTEROP_ARRAY_COLOUR_ATTACHMENT : 0)},
        .levels = 1};
    CUmipmappedArray levels;
    TRY(INTEROP_CALL(bridge, cuExternalMemoryGetMappedMipmappedArray, &levels, memory, &mapping));
    texture->levels = levels;

    CUarray array;
    TRY(INTEROP_CALL(bridge, cuMipmappedArrayGetLevel, &array, levels, 0));
    TRY(bridge_create_surface(bridge, array, &texture->surface));
    texture->array = array;
    return UNSTALL_OK;
}

unstall_status bridge_shared_import_semaphore(unstall_bridge *bridge, uint32_t frame,
                                              const struct semaphore_import *import)
{
    CUexternalSemaphore semaphore;
    TRY(settle_handle(import->handle,
                      INTEROP_CALL(bridge, cuImportExternalSemaphore, &semaphore, import)));
    bridge->frames[frame].semaphore = semaphore;
    return UNSTALL_OK;
}

void bridge_shared_close(unstall_bridge *bridge)
{
    for (uint32_t frame = 0; frame < bridge->frame_count; frame++) {
        if (bridge->frames[frame].semaphore)
            (void)bridge->interop.cuDestroyExternalSemaphore(bridge->frames[frame].semaphore);
        bridge->frames[frame].semaphore = NULL;
    }
}

static unstall_status await_arrival(unstall_bridge *bridge, struct arrival arrival, CUstream stream)
{
    struct semaphore_value value = {.value = arrival.value};
    return INTEROP_CALL(bridge, cuWaitExternalSemaphoresAsync,
                        &bridge->frames[arrival.frame].semaphore, &value, 1, stream);
}

static unstall_status acquire(unstall_bridge *bridge, struct span span, CUstream stream)
{
    struct frame *frames = &bridge->frames[span.first];
    struct arrival arrival = {span.first, ++frames->value, stream};
    TRY(bridge->backend->signal(bridge, span, arrival.value));
    if (await_arrival(bridge, arrival, stream) != UNSTALL_OK) {
        /* Graphics has given the textures up, and takes them back behind its own signal. */
        struct failure failure = failure_last();
        (void)bridge->backend->wait(bridge, span, arrival.value);
        return failure_repeat(&failure);
    }
    for (uint32_t i = 0; i < span.count; i++)
        frames[i].arrival = arrival;
    return UNSTALL_OK;
}

static unstall_status release(unstall_bridge *bridge, struct span span, CUstream stream)
{
    struct frame *frames = &bridge->frames[span.first];
    /* Another stream could signal before graphics had, and the semaphore would then go backwards.
     * The per-thread handle names another stream on each thread. */
    for (uint32_t i = 0; i < span.count; i++)
        if (frames[i].arrival.stream != stream || stream == DRIVER_STREAM_PER_THREAD)
            TRY(await_arrival(bridge, frames[i].arrival, stream));

    struct semaphore_value value = {.value = ++frames->value};
    TRY(INTEROP_CALL(bridge, cuSignalExternalSemaphoresAsync, &frames->semaphore, &value, 1,
                     stream));
    /* If the wait can't be queued, a second attempt on any stream must follow this signal. */
    frames->arrival = (struct arrival){span.first, value.value, stream};
    return bridge->backend->wait(bridge, span, value.value);
}

const struct route bridge_shared_route = {acquire, release};
