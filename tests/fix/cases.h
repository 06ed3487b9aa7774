/* What the cases share. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/opencl.h"

enum {
    KIB = 1024,
    PATIENCE_MS = 60000,
};

#define SHOW(value) printf("%s: %ld\n", #value, (long)(value))

#define GIVE                                                                                       \
    "kernel __attribute__((reqd_work_group_size(1, 1, 1))) void give(global int *out) {\n"         \
    "    *out = VALUE;\n"                                                                          \
    "}\n"

extern struct opencl opencl;
extern cl_command_queue queue;
extern const char *argument;

void sleep_a_millisecond(void);
cl_mem make(size_t bytes);
void fill(cl_command_queue target, cl_mem buffer, cl_event *event);
bool has_ended(cl_event event);

#define CASE(name) void name(void);
#include "cases.def"
#undef CASE
