/* Looks through /proc for the program's last processes. */
#include "launch/no_calls.h"

#include <stdio.h>
#include <string.h>

#include "base/strings.h"
#include "format/folder.h"

static FILE *open_in(const char *folder, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return fopen(path, "re");
}

/* A background process has another parent by now, but it still has the variable. */
static bool was_started_with(const char *process_folder, const char *wanted)
{
    FILE *file = open_in(process_folder, "environ");
    if (!file)
        return false;
    char *variable = NULL;
    size_t capacity = 0;
    bool found = false;
    while (!found && getdelim(&variable, &capacity, '\0', file) > 0)
        found = strcmp(variable, wanted) == 0;
    free(variable);
    fclose(file);
    return found;
}

long find_left_running(const struct output *output)
{
    char variable[PATH_MAX + sizeof VARIABLE_LAUNCH + 1];
    snprintf(variable, sizeof variable, VARIABLE_LAUNCH "=%s", output->launch_path);
    path_list folders = folder_list("/proc", "");
    long pid = 0;
    for (uint32_t i = 0; i < folders.count && !pid; i++) {
        pid = strtol(path_base_name(folders.items[i]), NULL, 10);
        if (pid && !was_started_with(folders.items[i], variable))
            pid = 0;
    }
    path_list_free(&folders);
    return pid;
}
