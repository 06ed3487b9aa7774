/* The processes that a run leaves behind. They become this process's children, so none is missed.
 */
#pragma once

#include <sys/types.h>

#include "base/array.h"

typedef ARRAY(pid_t) pid_list;

/* Gives the children that there are already, such as the shell's `>(tee log)`. Free it. */
pid_list orphans_adopt(void);

/* Reaps those that have ended, as init would have. `program` is left to its own wait. */
void orphans_reap(pid_t program);

/* A child that is not among `others`, or 0. It may have ended, and have left children in turn. */
pid_t orphans_find(const pid_list *others);
