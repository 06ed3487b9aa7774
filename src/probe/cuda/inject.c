/* Where the driver enters the probe: inside the first cuInit, through CUDA_INJECTION64_PATH. */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "probe/cuda/calls.h"
#include "probe/cuda/flusher.h"
#include "probe/probe.h"

__attribute__((visibility("default"))) int InitializeInjection(void);

static bool is_child;

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && strtol(value, NULL, 10) != 0;
}

/* The driver makes the folders that are missing, so the nearest that exists decides. */
static bool can_write_compile_cache(void)
{
    const char *chosen = getenv("CUDA_CACHE_PATH");
    const char *home = getenv("HOME");
    char path[PATH_MAX];
    if (chosen && *chosen)
        snprintf(path, sizeof path, "%s%s", *chosen == '/' ? "" : "./", chosen);
    else if (home && *home == '/')
        snprintf(path, sizeof path, "%s/.nv/ComputeCache", home);
    else
        return false;
    while (access(path, W_OK | X_OK) != 0) {
        char *slash = strrchr(path, '/');
        if (errno != ENOENT || !slash || !path[1])
            return false;
        slash[slash == path] = '\0';
    }
    return true;
}

static uint32_t process_flags(int64_t start)
{
    const struct launch_file *launch = probe_launch();
    uint32_t flags = PROCESS_HAS_ARGUMENTS | PROCESS_HAS_HOST_FUNCTIONS;
    if (start >= launch->from)
        flags |= PROCESS_HAS_START_UP;
    if (launch->flags & LAUNCH_LIGHT)
        flags |= PROCESS_LACKS_KERNELS;
    if (is_set("CUDA_LAUNCH_BLOCKING"))
        flags |= PROCESS_LAUNCH_BLOCKING;
    if (is_set("CUDA_CACHE_DISABLE") || !can_write_compile_cache() ||
        (getenv("CUDA_CACHE_MAXSIZE") && !is_set("CUDA_CACHE_MAXSIZE")))
        flags |= PROCESS_NO_COMPILE_CACHE;
    return flags;
}

static void at_exit(void)
{
    if (is_child)
        return;
    calls_abandon_init();
    calls_check_for_rival();
    flusher_finish();
}

static void in_forked_child(void)
{
    is_child = true;
    calls_ignore();
}

static void start(void)
{
    int64_t began = clock_now();
    if (!probe_start(0) || !library_load() || !calls_subscribe())
        return;
    probe_set_flags(STATUS_CUDA, process_flags(began));
    flusher_start();
    pthread_atfork(NULL, NULL, in_forked_child);
    atexit(at_exit);
    calls_begin_init(began);
    if (began >= probe_launch()->from)
        probe_label(LABEL_TRACER, began, clock_now());
}

/* NVIDIA's OpenCL driver loads the probe too, but CUPTI hears nothing of it. If the program also
 * uses CUDA, that driver comes here by itself. */
static bool is_opencl_driver(const void *caller)
{
    Dl_info module;
    return dladdr(caller, &module) && strstr(module.dli_fname, "libnvidia-opencl");
}

/* It always reports success: the program must run even if it can't be recorded. */
int InitializeInjection(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved_errno = errno;
    if (!is_opencl_driver(__builtin_return_address(0)))
        pthread_once(&once, start);
    errno = saved_errno;
    return 1;
}
