/* cases NAME [ARGUMENT]: small programs for one rule of a cure each. They print what they see. */
#include "cases.h"

#include <sys/prctl.h>
#include <time.h>

struct opencl opencl;
cl_command_queue queue;
const char *argument;

void sleep_a_millisecond(void)
{
    nanosleep(&(struct timespec){0, 1000000}, NULL);
}

cl_mem make(size_t bytes)
{
    return opencl_buffer(&opencl, CL_MEM_READ_WRITE, bytes, NULL);
}

void fill(cl_command_queue target, cl_mem buffer, cl_event *event)
{
    OPENCL_REQUIRE(clEnqueueFillBuffer(target, buffer, "x", 1, 0, KIB, 0, NULL, event));
}

bool has_ended(cl_event event)
{
    cl_int status;
    clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    return status == CL_COMPLETE;
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
#define CASE(name) {#name, name},
#include "cases.def"
    };
    for (size_t i = 0; count > 1 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(arguments[1], cases[i].name) == 0) {
            argument = arguments[2];
            prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0); /* huge pages fault too seldom to be priced */
            opencl = opencl_open();
            queue = opencl_queue(&opencl, 0);
            cases[i].run();
            return EXIT_SUCCESS;
        }
    }
    return EXIT_FAILURE;
}
