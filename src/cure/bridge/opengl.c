/* The OpenGL back end. CUDA does all the talking to OpenGL, so this needs none of its headers. */
#include "internal.h"

#include <unstall/bridge_opengl.h>

enum {
    OPENGL_TEXTURE_2D = 0x0DE1,
    MOST_GPUS_IN_A_CONTEXT = 8,
};

typedef CUresult list_devices_function(unsigned *count, CUdevice *devices, unsigned room,
                                       int which);
typedef CUresult register_function(CUgraphicsResource *, unsigned name, unsigned target,
                                   unsigned flags);

static unstall_status open_opengl(unstall_bridge *bridge, const void *names)
{
    if (!names)
        return FAIL(UNSTALL_INVALID_ARGUMENT, "the texture names are NULL");
    bridge->route = &bridge_mapped_route;
    os_function list_devices;
    TRY(bridge_find_function("cuGLGetDevices_v2", &list_devices));
    CUdevice devices[MOST_GPUS_IN_A_CONTEXT];
    unsigned count = 0;
    CUresult result = ((list_devices_function *)list_devices)(
        &count, devices, MOST_GPUS_IN_A_CONTEXT, INTEROP_GL_ALL_DEVICES);
    /* The driver has several codes for this, and does not say which goes with which cause. */
    if (result != DRIVER_SUCCESS)
        return FAIL_WITH_CODE(UNSTALL_WRONG_DEVICE, result,
                              "no OpenGL context is current on this thread, or it is on a GPU "
                              "that CUDA can't use (cuGLGetDevices gave %d)",
                              result);
    for (unsigned i = 0; i < count && i < MOST_GPUS_IN_A_CONTEXT; i++)
        if (devices[i] == bridge->device.handle)
            return UNSTALL_OK;
    return FAIL(UNSTALL_WRONG_DEVICE, "the OpenGL context is not on CUDA device %d",
                bridge->ordinal);
}

static unstall_status register_texture(unstall_bridge *bridge, struct texture *texture)
{
    os_function register_image;
    TRY(bridge_find_function("cuGraphicsGLRegisterImage", &register_image));
    CUgraphicsResource resource;
    CUresult result = ((register_function *)register_image)(
        &resource, texture->name, OPENGL_TEXTURE_2D, INTEROP_REGISTER_SURFACE);
    if (result == DRIVER_OUT_OF_MEMORY)
        return driver_check(result, "cuGraphicsGLRegisterImage");
    if (result != DRIVER_SUCCESS)
        return FAIL_WITH_CODE(UNSTALL_UNSUPPORTED, result,
                              "CUDA can't use texture %u: it must be a complete GL_TEXTURE_2D of "
                              "the current context, in %s (cuGraphicsGLRegisterImage gave %d)",
                              texture->name, bridge_format(texture->shape.format)->name, result);
    texture->resource = resource;
    return bridge_mapped_inspect(bridge, texture);
}

static const struct backend opengl = {
    .name = "OpenGL",
    .open = open_opengl,
    .create_texture = register_texture,
};

unstall_status unstall_bridge_create_opengl(const unstall_bridge_options *options,
                                            const unsigned int *names, unstall_bridge **bridge)
{
    return bridge_create(&opengl, names, options, names, bridge);
}

unstall_status unstall_bridge_resize_opengl(unstall_bridge *bridge,
                                            const unstall_bridge_shape *shapes,
                                            const unsigned int *names)
{
    TRY(bridge_check_backend(bridge, &opengl));
    return bridge_resize(bridge, shapes, names);
}
