/* Compiles only while the headers keep what programs were built with, where abidiff can't see it:
 * constants leave no trace in the library, and D3D11 is not in the Linux build. Lines are added
 * here, and never changed. test_abi.py checks that none is missing. */
#include <unstall/arena.h>
#include <unstall/bridge_d3d11.h>
#include <unstall/channel.h>
#include <unstall/handoff.h>
#include <unstall/pinned.h>
#include <unstall/warm.h>

#define CONSTANT(name, value) _Static_assert((name) == (value), #name " has changed")

CONSTANT(UNSTALL_FOREVER, UINT32_MAX);
CONSTANT(UNSTALL_OK, 0);
CONSTANT(UNSTALL_NOT_READY, 1);
CONSTANT(UNSTALL_CLOSED, 2);
CONSTANT(UNSTALL_INVALID_ARGUMENT, 3);
CONSTANT(UNSTALL_NO_DRIVER, 4);
CONSTANT(UNSTALL_NO_DEVICE, 5);
CONSTANT(UNSTALL_NO_MEMORY, 6);
CONSTANT(UNSTALL_LIMIT_REACHED, 7);
CONSTANT(UNSTALL_FOREIGN_POINTER, 8);
CONSTANT(UNSTALL_ALREADY_RELEASED, 9);
CONSTANT(UNSTALL_OUT_OF_ORDER, 10);
CONSTANT(UNSTALL_UNSUPPORTED, 11);
CONSTANT(UNSTALL_WRONG_DEVICE, 12);
CONSTANT(UNSTALL_DRIVER_ERROR, 13);
CONSTANT(UNSTALL_SYSTEM_ERROR, 14);

CONSTANT(UNSTALL_ARENA_SHORT_LIVED_STREAMS, 1);

CONSTANT(UNSTALL_PINNED_QUIET_GROWTH, 1);
CONSTANT(UNSTALL_PINNED_SMALL_PAGES, 2);
CONSTANT(UNSTALL_PINNED_NEVER_WAIT, 4);

CONSTANT(UNSTALL_TO_DEVICE, 0);
CONSTANT(UNSTALL_TO_HOST, 1);
CONSTANT(UNSTALL_ROUTE_FASTEST, 0);
CONSTANT(UNSTALL_ROUTE_SHARED, 1);
CONSTANT(UNSTALL_ROUTE_IMAGE_FROM_BUFFER, 2);
CONSTANT(UNSTALL_ROUTE_PINNED_STAGING, 3);
CONSTANT(UNSTALL_ROUTE_BUFFER_COPY, 4);

CONSTANT(UNSTALL_BRIDGE_MAX_FRAMES, 64);
CONSTANT(UNSTALL_BRIDGE_MAX_TEXTURES, 16);
CONSTANT(UNSTALL_BRIDGE_MAX_SIDE, 32768);
CONSTANT(UNSTALL_BRIDGE_RGBA8, 0);
CONSTANT(UNSTALL_BRIDGE_BGRA8, 1);
CONSTANT(UNSTALL_BRIDGE_RGBA16F, 2);
CONSTANT(UNSTALL_BRIDGE_R32F, 3);

CONSTANT(UNSTALL_BRIDGE_D3D11_AUTOMATIC, 0);
CONSTANT(UNSTALL_BRIDGE_D3D11_FENCE, 1);
CONSTANT(UNSTALL_BRIDGE_D3D11_MAP, 2);

/* The offsets are those of a 64-bit system. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define HAS_TYPE(value, type) _Generic(value, type : 1, default : 0)
#define FIELD(record, type, name, offset)                                                          \
    _Static_assert(HAS_TYPE(((record *)0)->name, type) &&                                          \
                       (sizeof(void *) != 8 || offsetof(record, name) == (offset)),                \
                   #record "." #name " has changed")
#define FUNCTION(result, name, ...)                                                                \
    _Static_assert(HAS_TYPE(&name, result(*)(__VA_ARGS__)), #name " has changed")
// NOLINTEND(bugprone-macro-parentheses)

CONSTANT(sizeof(unstall_bridge_d3d11_route), 4);

FIELD(unstall_bridge_d3d11, size_t, size, 0);
FIELD(unstall_bridge_d3d11, struct ID3D11Device *, device, 8);
FIELD(unstall_bridge_d3d11, uint32_t, bind_flags, 16);
FIELD(unstall_bridge_d3d11, unstall_bridge_d3d11_route, route, 20);

FUNCTION(unstall_status, unstall_bridge_create_d3d11, const unstall_bridge_options *,
         const unstall_bridge_d3d11 *, unstall_bridge **);
FUNCTION(unstall_status, unstall_bridge_d3d11_texture, unstall_bridge *, uint32_t, uint32_t,
         struct ID3D11Texture2D **);
FUNCTION(unstall_status, unstall_bridge_d3d11_route_taken, unstall_bridge *,
         unstall_bridge_d3d11_route *);
