/* The programs that were made from source. One whose build was served stays unbuilt itself, and
 * has a stand-in of its own, made from the binary, from which its kernels come. */
#pragma once

#include "fix/opencl/binaries.h"

struct program {
    cl_program handle;
    unsigned references; /* the caller's own */
    unsigned kernels;
    bool is_left_alone;
    cl_program stand_in; /* or NULL */
    struct binary *binary;
    cl_program twin; /* built from source, for what only such a program can tell; or NULL */
};

/* With the lock held. NULL if it is not followed. */
struct program *program_find(cl_program handle);

/* Its handle is NULL if it is not followed. */
struct program program_copy(cl_program handle);

/* The program that holds the code for `handle`. */
cl_program program_in_effect(cl_program handle);

/* With the lock held, which it drops. Frees the program if nothing refers to it. */
void program_unlock(struct program *program);

/* Answers a query as a driver does. */
cl_int answer(const void *bytes, size_t size, size_t room, void *value, size_t *size_out);
