/* Which OpenCL buffers the cure reuse-buffers could hand on, going by the program's waits. */
#pragma once

#include "course/course.h"

/* For each call: whether it releases a buffer that could be taken again, or could take one. Sizes
 * and flags are not looked at. The caller frees it. */
bool *kept_buffers_find(const struct model *model);
