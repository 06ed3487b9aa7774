/* Looks each function up in the catalogue and the table of arguments, on its first call. */
#include "probe/cuda/functions.h"

#include <pthread.h>
#include <string.h>

#include "probe/cuda/later_parameters.h"

#define AREA(copy) ((copy) ? (copy)->WidthInBytes * (copy)->Height : 0)
#define VOLUME(copy) ((copy) ? AREA(copy) * (copy)->Depth : 0)

#define MADE(pointer) .object = (uintptr_t)(pointer)[0]
#define NEW_STREAM(given)                                                                          \
    MADE(p->phStream), .stream = *p->phStream, .flags = (given), .role = ROLE_NEW_STREAM
#define TIMER                                                                                      \
    .object = (uintptr_t)p->hEnd, .start_event = (uintptr_t)p->hStart,                             \
    .milliseconds = *p->pMilliseconds, .role = ROLE_TIMER

/* cuda.h renames most of these functions, so a name is only ever pasted or quoted. */
#define READ(reader, type, ...)                                                                    \
    static void reader(const void *parameters, struct arguments *arguments)                        \
    {                                                                                              \
        const type *p = parameters;                                                                \
        *arguments = (struct arguments){__VA_ARGS__};                                              \
    }
#undef IN /* windows.h has these two names */
#undef OUT
#define IN(name, ...) READ(before_##name, name##_params, __VA_ARGS__)
#define ON(name, handle, ...)                                                                      \
    READ(before_##name, name##_params, .stream = (handle), .on_stream = true, __VA_ARGS__)
#define OUT(name, ...) READ(after_##name, name##_params, __VA_ARGS__)
#include "probe/cuda/arguments.def"
#undef IN
#undef ON
#undef OUT

static const struct {
    const char *name;
    argument_reader *before;
    argument_reader *after;
} READERS[] = {
#define IN(name, ...) {#name, before_##name, NULL},
#define ON(name, ...) {#name, before_##name, NULL},
#define OUT(name, ...) {#name, NULL, after_##name},
#include "probe/cuda/arguments.def"
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool have_used_graphs;

static void find_readers(struct function *function, const char *name)
{
    const char *suffix = strstr(name, "_ptsz") ? strstr(name, "_ptsz") : strstr(name, "_ptds");
    size_t length = suffix ? (size_t)(suffix - name) : strlen(name);
    function->per_thread = suffix;
    for (size_t i = 0; i < COUNT_OF(READERS); i++) {
        if (strncmp(READERS[i].name, name, length) != 0 || READERS[i].name[length])
            continue;
        if (READERS[i].before)
            function->read_before = READERS[i].before;
        else
            function->read_after = READERS[i].after;
    }
}

static bool may_be_slow(enum api_kind kind, unsigned traits)
{
    switch (kind) {
    case API_COPY:
        return traits & API_BLOCKS;
    case API_ALLOCATE:
    case API_FREE:
    case API_PIN:
    case API_UNPIN:
    case API_CONTEXT_CREATE:
    case API_CONTEXT_DESTROY:
    case API_MODULE_LOAD:
    case API_COMPILE:
    case API_INTEROP_SETUP:
        return true;
    default:
        return false;
    }
}

/* The runtime's internal entry points and the getters go untraced, and so cost nothing. Start-up
 * inside one still shows, as the driver's own call. These two are the usual first calls, and keep
 * their names even in a stripped program. */
bool functions_is_ignored(const char *name)
{
    if (name[0] == '_')
        return true;
    const struct catalogue_row *row = catalogue_find(name);
    return row && row->kind == API_GETTER && strcmp(row->name, "cudaSetDevice") != 0 &&
           strcmp(row->name, "cudaGetDeviceCount") != 0;
}

static bool is_on_graph(const char *name)
{
    return (strstr(name, "Graph") && !strstr(name, "Graphics")) || strstr(name, "BeginCapture") ||
           strstr(name, "EndCapture");
}

static void learn(struct function *function, const char *name)
{
    const struct catalogue_row *row = catalogue_find(name);
    function->kind = row ? row->kind : API_OTHER;
    unsigned traits = row ? row->traits : 0;
    if (probe_kind_is_quick(function->kind) || traits & API_QUICK)
        function->options = PROBE_IS_QUICK;
    else if (may_be_slow(function->kind, traits))
        function->options = PROBE_MAY_BE_SLOW;
    function->on_context = traits & API_ON_CONTEXT;
    function->ignored = functions_is_ignored(name);
    if (!function->ignored) {
        function->name = probe_string(name);
        if (is_on_graph(name))
            have_used_graphs = true;
    }
    function->in_driver = strncmp(name, "cuda", strlen("cuda")) != 0;
    if (function->in_driver)
        find_readers(function, name);
}

const struct function *functions_know(struct function *function, const char *name)
{
    if (!atomic_load_explicit(&function->known, memory_order_acquire)) {
        pthread_mutex_lock(&lock);
        if (!function->known)
            learn(function, name ? name : "");
        function->known = true;
        pthread_mutex_unlock(&lock);
    }
    return function->ignored ? NULL : function;
}

bool functions_have_used_graphs(void)
{
    return have_used_graphs;
}
