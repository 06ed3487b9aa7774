/* A loop of queries for opencl_blocks.py. */
#include "support/opencl.h"

void spin(cl_event event, int count);

void spin(cl_event event, int count)
{
    for (cl_int state; count > 0; count--)
        clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
}
