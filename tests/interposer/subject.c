/* subject SCENARIO [WORD...]: programs that load the stand-in driver late, as a runtime does. Tests
 * find lines by their "at:" comments. */
#include <dlfcn.h>
#include <errno.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../probe/stand_in/entry_points.h"
#include "base/array.h"

#define AS(function, address) ((__typeof__(function) *)(uintptr_t)(address))
#define QUOTE(name) #name
#define EXPORTED(function) AS(function, dlsym(driver, QUOTE(function)))
#define LAUNCH(launch, kernel, stream)                                                             \
    (launch)((CUfunction)(kernel), 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL)

static struct stand_in_kernel tiny = {"tiny", 1, true, NULL};
static void *driver;
static char **words;
static volatile CUresult result; /* writing it keeps a call from becoming a jump */

static void start(void)
{
    CUcontext context;
    EXPORTED(cuInit)(0);
    EXPORTED(cuDevicePrimaryCtxRetain)(&context, 0);
}

/* A null `finder` stands for the first version of cuGetProcAddress. */
static void *find(__typeof__(cuGetProcAddress_v2) *finder, const char *name, int version,
                  uint64_t flags)
{
    void *address = NULL;
    CUdriverProcAddressQueryResult status = CU_GET_PROC_ADDRESS_SUCCESS;
    CUresult found = finder ? finder(name, &address, version, flags, &status)
                            : EXPORTED(cuGetProcAddress)(name, &address, version, flags);
    printf("%s: result %d, status %d, %s\n", name, found, status, address ? "found" : "absent");
    return address;
}

/* look_up FINDER VERSION FLAGS */
static void look_up(void)
{
    __typeof__(cuGetProcAddress_v2) *finder = NULL;
    if (strcmp(words[0], "second") == 0)
        finder = EXPORTED(cuGetProcAddress_v2);
    if (strcmp(words[0], "found") == 0)
        finder = AS(cuGetProcAddress_v2, find(NULL, "cuGetProcAddress", 12000, 0));
    int version = (int)strtol(words[1], NULL, 10);
    uint64_t flags = strtoul(words[2], NULL, 10);
    void *launch = find(finder, "cuLaunchKernel", version, flags);
    void *synchronize = find(finder, "cuStreamSynchronize", version, flags);
    void *allocate = find(finder, "cuMemAlloc", version, flags);
    CUcontext context;
    CUdeviceptr memory;
    AS(cuInit, find(finder, "cuInit", version, flags))(0);
    AS(cuDevicePrimaryCtxRetain, find(finder, "cuDevicePrimaryCtxRetain", version, flags))
    (&context, 0);
    AS(cuMemAlloc, allocate)(&memory, 4096);
    LAUNCH(AS(cuLaunchKernel, launch), &tiny, NULL);
    result = AS(cuStreamSynchronize, synchronize)(NULL); /* at: looked-up */
}

static void unknown(void)
{
    start();
    __typeof__(cuGetProcAddress_v2) *finder = EXPORTED(cuGetProcAddress_v2);
    void *functions[] = {find(finder, "cuMemAlloc", FUTURE_VERSION, 0),
                         find(finder, "cuMemAlloc", 2000, 0),
                         find(finder, "cuFutureFunction", FUTURE_VERSION, 0),
                         dlsym(driver, "cuMemAlloc_v9"), dlsym(driver, "cuFutureFunction")};
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        double sum = 0;
        Dl_info info;
        if (!functions[i])
            abort();
        AS(cuFutureFunction, functions[i])(0.5, (double)i, &sum);
        printf("%s gives %g\n", dladdr(functions[i], &info) ? info.dli_sname : "?", sum);
    }
    find(finder, "cuMemFree", 12000, 0);
    find(NULL, "cuNothing", 12000, 0);
    find(finder, NULL, 12000, 0);
    printf("%d\n", finder("cuInit", NULL, 12000, 0, NULL));
    /* A function that the newer driver has left as it was. */
    LAUNCH(AS(cuLaunchKernel, find(finder, "cuLaunchKernel", FUTURE_VERSION, 0)), &tiny, NULL);
}

static void arguments(void)
{
    start();
    CUipcMemHandle handle;
    for (size_t i = 0; i < sizeof handle.reserved; i++)
        handle.reserved[i] = (char)('0' + i);
    CUdeviceptr memory;
    EXPORTED(cuIpcOpenMemHandle)(&memory, handle, 77);
    EXPORTED(cuMemAdvise_v2)(UINT64_MAX - 1, SIZE_MAX - 2, 3, (CUmemLocation){4, -5});
    __typeof__(cuLaunchKernel) *launch = EXPORTED(cuLaunchKernel_ptsz);
    launch((CUfunction)&tiny, 1, 2, 3, 4, 5, 6, UINT32_MAX, NULL, (void **)8, (void **)9);
    /* The driver refuses this one before it looks at the kernel or the stream. */
    printf("%d\n", launch((CUfunction)8, 0, 0, 0, 0, 0, 0, 0, (CUstream)8, NULL, NULL));
    result = EXPORTED(cuMemsetD8)(UINT64_C(1) << 40, 255, 12);
    printf("%d, errno %d\n", result, errno);
    result = EXPORTED(cuMemFree)(memory);
}

static void contexts(void)
{
    start();
    CUcontext contexts[2];
    EXPORTED(cuCtxCreate_v2)(&contexts[0], 0, 0);
    EXPORTED(cuCtxCreate_v2)(&contexts[1], 0, 1);
    for (int i = 0; i < 4; i++) {
        EXPORTED(cuCtxSetCurrent)(contexts[i % 2]);
        LAUNCH(EXPORTED(cuLaunchKernel), &tiny, NULL);
        LAUNCH(EXPORTED(cuLaunchKernel_ptsz), &tiny, NULL);
    }
}

/* The second kernel has the first one's address. */
static void kernels(void)
{
    start();
    struct stand_in_kernel kernel = {"first", 1, true, NULL};
    LAUNCH(EXPORTED(cuLaunchKernel), &kernel, NULL);
    EXPORTED(cuModuleUnload)((CUmodule)&kernel);
    kernel = (struct stand_in_kernel){"second", 1, false, NULL};
    LAUNCH(EXPORTED(cuLaunchKernel), &kernel, NULL);
}

/* Each changes its name behind the driver's back, which shows if the probe asks a second time. */
static void many_kernels(void)
{
    static struct stand_in_kernel many[1000];
    start();
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < COUNT_OF(many); i++) {
            many[i] = (struct stand_in_kernel){round ? "asked again" : "asked once", 1, true, NULL};
            LAUNCH(EXPORTED(cuLaunchKernel), &many[i], NULL);
        }
    }
}

static jmp_buf escape;

static int64_t jump_out(void **arguments)
{
    (void)arguments;
    longjmp(escape, 1);
}

/* After the first window of --always-on, one launch never returns, and another is waited for. */
static void between_windows(void)
{
    static struct stand_in_kernel awaited = {"awaited", 1, true, NULL};
    CUstream stream;
    start();
    EXPORTED(cuStreamCreate)(&stream, CU_STREAM_NON_BLOCKING);
    LAUNCH(EXPORTED(cuLaunchKernel), &awaited, stream);
    sleep(2);
    LAUNCH(EXPORTED(cuLaunchKernel), &awaited, stream);
    awaited.run = jump_out;
    if (!setjmp(escape))
        LAUNCH(EXPORTED(cuLaunchKernel), &awaited, stream);
    awaited = (struct stand_in_kernel){"awaited", 30000000, true, NULL};
    LAUNCH(EXPORTED(cuLaunchKernel), &awaited, stream);
    EXPORTED(cuStreamSynchronize)(stream);
}

static void allocations(void)
{
    start();
    for (int i = 0; i < 3; i++) {
        CUdeviceptr memory = 0;
        result = EXPORTED(cuMemAlloc)(&memory, 4096);
        result = EXPORTED(cuMemFree)(memory);
    }
}

/* symbols NAME...: those that the driver seems to have. */
static void symbols(void)
{
    for (char **name = words; *name; name++) {
        if (dlsym(driver, *name))
            puts(*name);
        else if (!dlerror())
            abort();
    }
}

/* A plug-in may unload the driver and load it again. */
static void reload(void)
{
    start();
    dlclose(driver);
    driver = dlopen("libcuda.so.1", RTLD_NOW);
    LAUNCH(EXPORTED(cuLaunchKernel), &tiny, NULL);
}

static void CUPTIAPI count(void *calls, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                           const void *data)
{
    (void)calls;
    const CUpti_CallbackData *call = data;
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API && id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel &&
        call->callbackSite == CUPTI_API_EXIT)
        puts("the profiler saw a launch");
}

/* profile CUPTI: another profiler takes CUPTI first. */
static void profile(void)
{
    void *cupti = dlopen(words[0], RTLD_NOW);
    CUpti_SubscriberHandle subscriber;
    AS(cuptiSubscribe, dlsym(cupti, "cuptiSubscribe"))(&subscriber, count, NULL);
    AS(cuptiEnableDomain, dlsym(cupti, "cuptiEnableDomain"))
    (1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API);
    start();
    LAUNCH(EXPORTED(cuLaunchKernel), &tiny, NULL);
}

static const struct {
    const char *name;
    void (*run)(void);
} SCENARIOS[] = {
    {"start", start},
    {"look_up", look_up},
    {"unknown", unknown},
    {"arguments", arguments},
    {"contexts", contexts},
    {"kernels", kernels},
    {"many_kernels", many_kernels},
    {"between_windows", between_windows},
    {"allocations", allocations},
    {"symbols", symbols},
    {"reload", reload},
    {"profile", profile},
};

int main(int argc, char **argv)
{
    const char *name = getenv("SUBJECT_DRIVER");
    driver = dlopen(name ? name : "libcuda.so.1", RTLD_NOW);
    if (!driver || dlerror()) {
        puts("no driver");
        return 0;
    }
    words = argv + 2;
    for (size_t i = 0; argc > 1 && i < COUNT_OF(SCENARIOS); i++) {
        if (strcmp(argv[1], SCENARIOS[i].name) == 0) {
            SCENARIOS[i].run();
            return 0;
        }
    }
    fputs("usage: subject SCENARIO [WORD...]\n", stderr);
    return 2;
}
