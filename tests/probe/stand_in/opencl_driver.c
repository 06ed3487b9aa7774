/* Stands in for NVIDIA's OpenCL driver, which loads the CUDA probe and then tells it nothing. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

__attribute__((constructor)) static void start(void)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *symbol = path ? dlsym(dlopen(path, RTLD_NOW), "InitializeInjection") : NULL;
    int (*initialize)(void);
    memcpy(&initialize, &symbol, sizeof symbol);
    if (!initialize || !initialize())
        abort();
}
