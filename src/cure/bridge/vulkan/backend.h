/* What the files of the Vulkan back end share. */
#pragma once

#include "../internal.h"

#include <unstall/bridge_vulkan.h>

#ifdef _WIN32
#define MEMORY_HANDLE_TYPE VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_WIN32_BIT
#define SEMAPHORE_HANDLE_TYPE VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_WIN32_BIT
#else
#define MEMORY_HANDLE_TYPE VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT
#define SEMAPHORE_HANDLE_TYPE VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT
#endif

struct vulkan_image {
    VkImage image;
    VkDeviceMemory memory;
    VkDeviceSize size;
    unsigned opengl_memory, opengl_texture; /* if OpenGL has imported it too */
};

struct vulkan {
    unstall_bridge_vulkan program;
#define INSTANCE(name) PFN_##name name;
#define DEVICE(name) PFN_##name name;
#include "functions.def"
#undef INSTANCE
#undef DEVICE
    PFN_vkVoidFunction export_memory, export_semaphore;
    VkSemaphore semaphores[UNSTALL_BRIDGE_MAX_FRAMES];
    VkCommandPool pool;
    /* The barriers of each hand-over that has occurred, by first frame, count and direction. */
    VkCommandBuffer *barriers;
};

static inline unstall_status vulkan_check(VkResult result, const char *function)
{
    if (result == VK_SUCCESS)
        return UNSTALL_OK;
    if (result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY)
        return FAIL_WITH_CODE(UNSTALL_NO_MEMORY, result, "%s ran out of memory", function);
    return FAIL_WITH_CODE(UNSTALL_DRIVER_ERROR, result, "%s failed with VkResult %d", function,
                          result);
}

/* `TRY(VULKAN(vulkan, vkQueueWaitIdle, queue))` */
#define VULKAN(vulkan, function, ...) vulkan_check((vulkan)->function(__VA_ARGS__), #function)

/* backend.c. Starting needs `program` to be set. Stopping follows whether or not that worked. */
unstall_status bridge_cuda_uuid(const unstall_bridge *bridge,
                                unsigned char uuid[INTEROP_UUID_BYTES]);
unstall_status bridge_vulkan_is_cudas_gpu(const unstall_bridge *bridge,
                                          PFN_vkGetPhysicalDeviceProperties2 get_properties,
                                          VkPhysicalDevice device);
unstall_status bridge_vulkan_start(unstall_bridge *bridge);
void bridge_vulkan_stop(unstall_bridge *bridge);

/* own_device.c. A device on CUDA's GPU, for one bridge at a time of a program that has no Vulkan.
 */
struct own_device {
    struct own_device *next;
    CUdevice gpu;
    bool in_use;
    unstall_bridge_vulkan vulkan;
};
unstall_status bridge_vulkan_borrow_device(const unstall_bridge *bridge,
                                           struct own_device **borrowed);
void bridge_vulkan_return_device(struct own_device *device);

/* handles.c */
unstall_status bridge_vulkan_find_exporters(struct vulkan *vulkan);
unstall_status bridge_vulkan_export_memory(const struct vulkan *vulkan, VkDeviceMemory memory,
                                           struct memory_import *import);
unstall_status bridge_vulkan_export_semaphore(const struct vulkan *vulkan, VkSemaphore semaphore,
                                              struct semaphore_import *import);

/* images.c */
unstall_status bridge_vulkan_create_texture(unstall_bridge *bridge, struct texture *texture);
void bridge_vulkan_destroy_texture(unstall_bridge *bridge, struct texture *texture);

/* queue.c */
unstall_status bridge_vulkan_open_queue(unstall_bridge *bridge);
unstall_status bridge_vulkan_set_first_layout(struct vulkan *vulkan, const struct texture *texture);
unstall_status bridge_vulkan_signal(unstall_bridge *bridge, struct span span, uint64_t value);
unstall_status bridge_vulkan_wait(unstall_bridge *bridge, struct span span, uint64_t value);
unstall_status bridge_vulkan_drain(unstall_bridge *bridge);
