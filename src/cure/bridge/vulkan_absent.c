/* The functions that need Vulkan, for a library that was built without its headers. They are there
 * so that every build exports the same names. */
#include "internal.h"

#include <unstall/bridge_opengl.h>

#ifndef UNSTALL_HAVE_VULKAN

UNSTALL_API unstall_status unstall_bridge_create_vulkan(const unstall_bridge_options *options,
                                                        const void *vulkan,
                                                        unstall_bridge **bridge);
UNSTALL_API unstall_status unstall_bridge_vulkan_image(unstall_bridge *bridge, uint32_t frame,
                                                       uint32_t texture, uint64_t *image);

static unstall_status absent(void)
{
    return FAIL(UNSTALL_UNSUPPORTED, "this libunstall was built without Vulkan's headers");
}

unstall_status unstall_bridge_create_vulkan(const unstall_bridge_options *options,
                                            const void *vulkan, unstall_bridge **bridge)
{
    (void)options;
    (void)vulkan;
    if (bridge)
        *bridge = NULL;
    return absent();
}

unstall_status unstall_bridge_vulkan_image(unstall_bridge *bridge, uint32_t frame, uint32_t texture,
                                           uint64_t *image)
{
    (void)bridge;
    (void)frame;
    (void)texture;
    if (image)
        *image = 0;
    return absent();
}

#endif

#if !defined(UNSTALL_HAVE_VULKAN) || defined(_WIN32)

unstall_status unstall_bridge_create_opengl_shared(const unstall_bridge_options *options,
                                                   unstall_opengl_loader loader,
                                                   unstall_bridge **bridge)
{
    (void)options;
    (void)loader;
    if (bridge)
        *bridge = NULL;
    return FAIL(UNSTALL_UNSUPPORTED, "shared OpenGL textures need a Linux build with Vulkan");
}

unstall_status unstall_bridge_opengl_texture(unstall_bridge *bridge, uint32_t frame,
                                             uint32_t texture, unsigned int *name)
{
    (void)bridge;
    (void)frame;
    (void)texture;
    if (name)
        *name = 0;
    return FAIL(UNSTALL_INVALID_ARGUMENT, "this bridge has no shared OpenGL textures");
}

#endif
