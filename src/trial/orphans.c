/* A child stays in /proc until it is reaped, so one look there is enough. */
#include "trial/orphans.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/strings.h"
#include "format/folder.h"

static const int JUST_LOOK = WEXITED | WNOHANG | WNOWAIT;

static pid_list list_children(void)
{
    pid_list children = {0};
    path_list folders = folder_list("/proc", "");
    ARRAY_EACH (folder, &folders) {
        pid_t pid = (pid_t)strtol(path_base_name(*folder), NULL, 10);
        if (pid && waitid(P_PID, (id_t)pid, &(siginfo_t){0}, JUST_LOOK) == 0)
            ARRAY_PUSH(&children, pid);
    }
    path_list_free(&folders);
    return children;
}

pid_list orphans_adopt(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    return list_children();
}

void orphans_reap(pid_t program)
{
    siginfo_t ended = {0};
    while (waitid(P_ALL, 0, &ended, JUST_LOOK) == 0 && ended.si_pid && ended.si_pid != program)
        waitpid(ended.si_pid, NULL, 0);
}

static bool holds(const pid_list *list, pid_t wanted)
{
    ARRAY_EACH (pid, list) {
        if (*pid == wanted)
            return true;
    }
    return false;
}

pid_t orphans_find(const pid_list *others)
{
    pid_list children = list_children();
    pid_t found = 0;
    ARRAY_EACH (child, &children) {
        if (!holds(others, *child))
            found = *child;
    }
    ARRAY_FREE(&children);
    return found;
}
