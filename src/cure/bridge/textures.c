/* The formats, and a bridge's set of textures. */
#include "internal.h"

#include <stdlib.h>

static const struct bridge_format formats[] = {
    [UNSTALL_BRIDGE_RGBA8] = {"RGBA8", INTEROP_UNSIGNED_INT8, 4, 4},
    [UNSTALL_BRIDGE_BGRA8] = {"BGRA8", INTEROP_UNSIGNED_INT8, 4, 4},
    [UNSTALL_BRIDGE_RGBA16F] = {"RGBA16F", INTEROP_HALF, 4, 8},
    [UNSTALL_BRIDGE_R32F] = {"R32F", INTEROP_FLOAT, 1, 4},
};

const struct bridge_format *bridge_format(unstall_bridge_format format)
{
    return &formats[format];
}

static bool is_side(uint32_t side)
{
    return side > 0 && side <= UNSTALL_BRIDGE_MAX_SIDE;
}

unstall_status bridge_check_shapes(const unstall_bridge_shape *shapes, uint32_t count)
{
    if (!shapes)
        return FAIL(UNSTALL_INVALID_ARGUMENT, "the shapes are NULL");
    for (uint32_t i = 0; i < count; i++) {
        if ((size_t)shapes[i].format >= sizeof formats / sizeof *formats)
            return FAIL(UNSTALL_UNSUPPORTED,
                        "texture %u has format %d: a bridge takes RGBA8, BGRA8, RGBA16F or R32F", i,
                        (int)shapes[i].format);
        if (!is_side(shapes[i].width) || !is_side(shapes[i].height))
            return FAIL(UNSTALL_INVALID_ARGUMENT,
                        "texture %u is %u x %u: each side must be from 1 to %d", i, shapes[i].width,
                        shapes[i].height, UNSTALL_BRIDGE_MAX_SIDE);
    }
    return UNSTALL_OK;
}

unstall_status bridge_create_surface(unstall_bridge *bridge, CUarray array, CUsurfObject *surface)
{
    struct surface_resource resource = {.type = INTEROP_RESOURCE_ARRAY, .array = array};
    CUsurfObject created;
    TRY(INTEROP_CALL(bridge, cuSurfObjectCreate, &created, &resource));
    *surface = created;
    return UNSTALL_OK;
}

static void destroy_texture(unstall_bridge *bridge, struct texture *texture)
{
    const struct interop_functions *interop = &bridge->interop;
    if (texture->array)
        (void)interop->cuSurfObjectDestroy(texture->surface);
    if (texture->resource)
        (void)interop->cuGraphicsUnregisterResource(texture->resource);
    if (texture->levels)
        (void)interop->cuMipmappedArrayDestroy(texture->levels);
    if (texture->memory)
        (void)interop->cuDestroyExternalMemory(texture->memory);
    if (texture->native)
        bridge->backend->destroy_texture(bridge, texture);
}

static bool is_alike(const struct texture *one, const struct texture *other)
{
    return one->name == other->name && one->shape.format == other->shape.format &&
           one->shape.width == other->shape.width && one->shape.height == other->shape.height;
}

static uint32_t total(const unstall_bridge *bridge)
{
    return bridge->frame_count * bridge->texture_count;
}

/* Frees a set, but not the textures that `kept`, which may be NULL, shares with it. */
static void destroy_set(unstall_bridge *bridge, struct texture *set, const struct texture *kept)
{
    for (uint32_t i = 0; set && i < total(bridge); i++)
        if (!kept || !is_alike(&set[i], &kept[i]))
            destroy_texture(bridge, &set[i]);
    free(set);
}

/* Registering one texture twice would let graphics and CUDA both have it. */
static unstall_status check_name(const unstall_bridge *bridge, const struct texture *set,
                                 uint32_t index)
{
    unsigned name = set[index].name;
    if (name == 0)
        return FAIL(UNSTALL_INVALID_ARGUMENT, "texture name number %u is 0", index);
    for (uint32_t i = 0; i < total(bridge); i++) {
        if (i != index && set[i].name == name)
            return FAIL(UNSTALL_INVALID_ARGUMENT, "texture %u is given twice", name);
        if (bridge->textures && bridge->textures[i].name == name)
            return FAIL(UNSTALL_INVALID_ARGUMENT,
                        "the bridge has texture %u with another shape or place: make a new one",
                        name);
    }
    return UNSTALL_OK;
}

static unstall_status fill_set(unstall_bridge *bridge, struct texture *set, bool named)
{
    for (uint32_t i = 0; i < total(bridge); i++) {
        if (bridge->textures && is_alike(&set[i], &bridge->textures[i])) {
            set[i] = bridge->textures[i];
            continue;
        }
        if (named)
            TRY(check_name(bridge, set, i));
        TRY(bridge->backend->create_texture(bridge, &set[i]));
    }
    return UNSTALL_OK;
}

unstall_status bridge_replace_textures(unstall_bridge *bridge, const unstall_bridge_shape *shapes,
                                       const unsigned *names)
{
    struct texture *set = calloc(total(bridge), sizeof *set);
    if (!set)
        return FAIL_NO_HOST_MEMORY();
    for (uint32_t i = 0; i < total(bridge); i++) {
        set[i].shape = shapes[i % bridge->texture_count];
        set[i].name = names ? names[i] : 0;
    }
    unstall_status status = fill_set(bridge, set, names != NULL);
    if (status != UNSTALL_OK) {
        destroy_set(bridge, set, bridge->textures);
        return status;
    }
    destroy_set(bridge, bridge->textures, set);
    bridge->textures = set;
    return UNSTALL_OK;
}

void bridge_destroy_textures(unstall_bridge *bridge)
{
    destroy_set(bridge, bridge->textures, NULL);
    bridge->textures = NULL;
}
