/* What one run left in a stream or a file. */
#pragma once

#include <sys/stat.h>

#include "base/array.h"
#include "base/error.h"

struct outcome {
    bool is_absent; /* the run did not write the file */
    uint64_t size;
    uint64_t hash; /* of all of it */
    char *head;    /* its first bytes, for finding where two outcomes differ */
    size_t head_size;
};

typedef ARRAY(struct outcome) outcome_list;

struct outcome outcome_of_status(int wait_status);

/* Reads to the end, or until `stop` is readable. That may be -1. */
bool outcome_of_descriptor(int descriptor, int stop, struct outcome *outcome);

/* Notes the file's state before a run, so that what an earlier run left is not taken for this
 * one's. It waits until a new write would get a new time. */
struct stat outcome_stamp(const char *path);
bool outcome_of_file(const char *path, const struct stat *stamp, struct outcome *outcome,
                     struct error *error);

bool outcomes_are_equal(const struct outcome *left, const struct outcome *right);
