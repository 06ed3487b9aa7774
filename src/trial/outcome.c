/* Reads a run's results, in bounded memory. */
#include "trial/outcome.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/strings.h"
#include "trial/await.h"

enum {
    HEAD_LIMIT = 1 << 20
};

/* The tick of file times: the kernel's at its slowest, and that of file systems with whole
 * seconds. */
static const int64_t FINE_TICK = 20 * MILLISECOND;
static const int64_t COARSE_TICK = 2 * SECOND;

static void add_block(struct outcome *outcome, const char *block, size_t size)
{
    if (!outcome->size) {
        outcome->head = memcpy(memory_zeroed(size, 1), block, size);
        outcome->head_size = size;
    }
    uint64_t pair[] = {outcome->hash, strings_hash(block, size)};
    outcome->hash = strings_hash(pair, sizeof pair);
    outcome->size += size;
}

struct outcome outcome_of_status(int wait_status)
{
    char text[32];
    if (WIFSIGNALED(wait_status))
        snprintf(text, sizeof text, "signal %d", WTERMSIG(wait_status));
    else
        snprintf(text, sizeof text, "%d", WEXITSTATUS(wait_status));
    struct outcome outcome = {0};
    add_block(&outcome, text, strlen(text));
    return outcome;
}

/* Blocks are whole but for the last, so that equal bytes have equal hashes. */
static ssize_t read_block(int descriptor, int stop, char *block)
{
    size_t size = 0;
    ssize_t more = 1;
    while (size < HEAD_LIMIT && await_unless_stopped(descriptor, POLLIN, stop) &&
           (more = read(descriptor, block + size, HEAD_LIMIT - size)) > 0)
        size += (size_t)more;
    return more < 0 ? -1 : (ssize_t)size;
}

bool outcome_of_descriptor(int descriptor, int stop, struct outcome *outcome)
{
    char *block = memory_zeroed(HEAD_LIMIT, 1);
    *outcome = (struct outcome){0};
    ssize_t size;
    while ((size = read_block(descriptor, stop, block)) > 0)
        add_block(outcome, block, (size_t)size);
    free(block);
    return size == 0;
}

static int64_t changed_at(const struct stat *status)
{
    return status->st_ctim.tv_sec * SECOND + status->st_ctim.tv_nsec;
}

struct stat outcome_stamp(const char *path)
{
    struct stat stamp;
    if (stat(path, &stamp) != 0)
        return (struct stat){0};
    int64_t tick = stamp.st_ctim.tv_nsec ? FINE_TICK : COARSE_TICK;
    int64_t wait = time_clamp(changed_at(&stamp) + tick - clock_read(CLOCK_REALTIME), 0, tick);
    nanosleep(&(struct timespec){wait / SECOND, wait % SECOND}, NULL);
    return stamp;
}

bool outcome_of_file(const char *path, const struct stat *stamp, struct outcome *outcome,
                     struct error *error)
{
    struct stat status;
    *outcome = (struct outcome){.is_absent = true};
    if (stat(path, &status) != 0)
        return errno == ENOENT || error_set(error, "--same %s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return error_set(error, "--same %s: it is not a plain file", path);
    if (status.st_ino == stamp->st_ino && changed_at(&status) == changed_at(stamp))
        return true;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    bool is_read = (descriptor >= 0 && outcome_of_descriptor(descriptor, -1, outcome)) ||
                   error_set(error, "--same %s: %s", path, strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    return is_read;
}

bool outcomes_are_equal(const struct outcome *left, const struct outcome *right)
{
    return left->is_absent == right->is_absent && left->size == right->size &&
           left->hash == right->hash &&
           (!left->size || memcmp(left->head, right->head, left->head_size) == 0);
}
