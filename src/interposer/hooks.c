/* Finds the driver's functions, loads the plug-ins, and keeps each function's handlers. They don't
 * change once the interposer is loaded, so a call takes no lock. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "interposer/internal.h"
#include "interposer/loading.h"

enum {
    HOOK_LIMIT = 7,
    NOT_FOUND = 500, /* CUDA_ERROR_NOT_FOUND */
};

/* The last hook in use calls the driver. A function that the driver lacks has none. */
static struct chain {
    struct interposer_hook hooks[HOOK_LIMIT];
    int count;
} chains[INTERPOSED_COUNT];

static void *driver;
static struct range {
    uintptr_t start;
    uintptr_t end;
} driver_range;
static bool is_set_up;

static void *driver_function(const char *symbol)
{
    void *function = driver ? dlsym(driver, symbol) : NULL;
    if (!function)
        dlerror(); /* the program must not find an error that is not its own */
    return function;
}

/* The driver is the object that holds its dynamic section. */
static int find_driver_range(struct dl_phdr_info *object, size_t size, void *dynamic)
{
    (void)size;
    bool is_driver = false;
    uintptr_t end = 0;
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
         part++) {
        uintptr_t start = object->dlpi_addr + part->p_vaddr;
        is_driver |= start == (uintptr_t)dynamic;
        end = part->p_type == PT_LOAD ? start + part->p_memsz : end;
    }
    if (is_driver)
        driver_range = (struct range){object->dlpi_addr, end};
    return is_driver;
}

/* Another interposer may stand in for dlsym(), and answer with its own function. That one would
 * call this library's, which would call it back without end. Asking dladdr() about each function
 * would add milliseconds to the program's start. */
static bool is_drivers_own(const void *function)
{
    return (uintptr_t)function > driver_range.start && (uintptr_t)function < driver_range.end;
}

static bool hook(enum interposed id, interposer_handler *handler, void *data)
{
    struct chain *chain = &chains[id];
    if (!chain->count || chain->count == HOOK_LIMIT)
        return false;
    chain->hooks[chain->count] = chain->hooks[chain->count - 1];
    chain->hooks[chain->count - 1] = (struct interposer_hook){handler, data};
    chain->count++;
    return true;
}

static void load_plugin(const char *path)
{
    static const struct interposer interposer = {FUNCTIONS, hook, driver_function};
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    void *symbol = library ? dlsym(library, "unstall_plug_in") : NULL;
    __typeof__(unstall_plug_in) *plug_in;
    memcpy(&plug_in, &symbol, sizeof symbol);
    if (plug_in)
        plug_in(&interposer);
}

static void load_plugins(void)
{
    const char *list = secure_getenv(VARIABLE_PLUGINS);
    char *copy = list ? strdup(list) : NULL;
    for (char *rest = copy, *path; (path = strsep(&rest, ":"));) {
        if (*path)
            load_plugin(path);
    }
    free(copy);
}

/* It runs under the dynamic linker's lock, or before main(). */
__attribute__((constructor)) static void set_up(void)
{
    if (is_set_up)
        return;
    is_set_up = true;
    int saved_errno = errno;
    driver = dlopen(REAL_DRIVER_NAME, RTLD_LAZY | RTLD_NOLOAD);
    struct link_map *map;
    if (driver && dlinfo(driver, RTLD_DI_LINKMAP, &map) == 0)
        dl_iterate_phdr(find_driver_range, map->l_ld);
    for (enum interposed id = 0; id < INTERPOSED_COUNT; id++) {
        void *function = driver_function(FUNCTIONS[id].symbol);
        if (function)
            chains[id] = (struct chain){{{WRAPPERS[id].call_driver, function}}, 1};
        if (!is_drivers_own(function))
            exports_withdraw(wrapper_address(id));
    }
    load_plugins();
    hook(INTERPOSED_cuGetProcAddress, lookup_handle, NULL);
    hook(INTERPOSED_cuGetProcAddress_v2, lookup_handle, NULL);
    dlerror();
    errno = saved_errno;
}

int hooks_run(enum interposed id, void *arguments)
{
    const struct chain *chain = &chains[id];
    /* A library that is not linked to the driver may call it from an earlier constructor. */
    if (!chain->count)
        set_up();
    if (!chain->count)
        return NOT_FOUND;
    return chain->hooks->handler(
        &(struct interposer_call){&FUNCTIONS[id], arguments, chain->hooks});
}

void *hooks_driver_function(enum interposed id)
{
    return chains[id].count ? chains[id].hooks[chains[id].count - 1].data : NULL;
}

bool hooks_exist(enum interposed id)
{
    return chains[id].count > 1;
}
