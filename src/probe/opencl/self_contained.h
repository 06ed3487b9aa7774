/* Whether a kept binary can stand for a build. The cure asks, and so does the probe, so that the
 * report offers the cure only where it acts. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "probe/opencl/driver.h"

enum {
    KEPT_DEVICE_LIMIT = 16
};

/* Lists the program's devices in `all`, and gives their number. Gives 0 unless the build is for all
 * of them and none is a sub-device, whose handle may be used again. */
cl_uint build_whole_devices(cl_program program, cl_uint count, const cl_device_id *devices,
                            cl_device_id all[KEPT_DEVICE_LIMIT]);

/* `source` ends with a zero, which `size` may count. */
bool source_is_self_contained(const char *source, size_t size);
bool options_are_self_contained(const char *options);

/* Of a program that has just been built for these devices. */
bool build_is_self_contained(cl_program program, cl_uint count, const cl_device_id *devices);
