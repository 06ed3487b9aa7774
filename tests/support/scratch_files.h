/* Made-up files of /proc and /sys, in a temporary folder. Include cmocka first. */
#pragma once

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "load/scratch.h"

/* Makes the folders on the way too. */
static inline void put_file(struct scratch *root, const char *name, const char *content)
{
    char path[PATH_MAX];
    struct error error;
    assert_true(scratch_path(root, name, path, &error));
    for (char *slash = path + strlen(root->folder); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        (void)mkdir(path, S_IRWXU);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_true(fputs(content, file) >= 0);
    assert_int_equal(fclose(file), 0);
}
