/* The kept buffers, oldest first. */
#include <string.h>

#include "fix/limits.h"
#include "fix/opencl/queues.h"

enum {
    /* The cure stops if enough buffers were released to fill the pool so many times, and fewer than
     * a quarter were wanted again. */
    FILLS_TO_JUDGE = 4,
};

static const int64_t KEPT_FOR = SECOND;

static struct buffer pool[MOST_KEPT_BUFFERS];
static unsigned count;
static uint64_t bytes;
static unsigned releases;
static uint64_t released_bytes;
static unsigned reuses;

static cl_mem remove_at(unsigned index)
{
    cl_mem handle = pool[index].handle;
    bytes -= pool[index].size;
    memmove(&pool[index], &pool[index + 1], (--count - index) * sizeof *pool);
    return handle;
}

bool pool_put(const struct buffer *buffer)
{
    released_bytes += buffer->size;
    if (++releases == FILLS_TO_JUDGE * MOST_KEPT_BUFFERS ||
        released_bytes >= FILLS_TO_JUDGE * buffer->room) {
        if (reuses < releases / 4)
            stop_for_not_paying(CURE_REUSE_BUFFERS);
        released_bytes = releases = reuses = 0;
    }
    if (count == MOST_KEPT_BUFFERS || bytes + buffer->size > buffer->room)
        return false;
    keeper_rouse();
    if (!is_active[CURE_REUSE_BUFFERS])
        return false;
    pool[count] = *buffer;
    pool[count].last_command = newest_command;
    pool[count++].released_at = clock_now();
    bytes += buffer->size;
    return true;
}

/* The newest that fits, so that those which are not needed grow old. */
cl_mem pool_take(cl_context context, uint64_t generation, cl_mem_flags flags, size_t size)
{
    for (unsigned i = count; i-- > 0;) {
        if (pool[i].generation == generation && pool[i].flags == flags && pool[i].size == size &&
            queues_have_ended(context, pool[i].last_command)) {
            reuses++;
            return remove_at(i);
        }
    }
    return NULL;
}

bool pool_has(cl_mem handle)
{
    for (unsigned i = 0; i < count; i++) {
        if (pool[i].handle == handle)
            return true;
    }
    return false;
}

static bool give_back(cl_context context, int64_t released_before)
{
    cl_mem handles[MOST_KEPT_BUFFERS];
    unsigned given = 0;
    os_lock_take(&lock);
    for (unsigned i = count; i-- > 0;) {
        if ((!context || pool[i].context == context) && pool[i].released_at < released_before)
            handles[given++] = remove_at(i);
    }
    os_lock_drop(&lock);
    for (unsigned i = 0; i < given; i++)
        driver.clReleaseMemObject(handles[i]);
    return given;
}

bool pool_give_back(cl_context context)
{
    return give_back(context, INT64_MAX);
}

bool pool_trim(void)
{
    give_back(NULL, clock_now() - KEPT_FOR);
    os_lock_take(&lock);
    bool has_some = count;
    os_lock_drop(&lock);
    return has_some;
}
