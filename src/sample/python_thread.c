/* Frames change within microseconds. So one system call copies all the pages that held them last
 * time, between two readings of which frame is the innermost. If those agree, the copy holds,
 * unless another call has taken that frame's place meanwhile. A second copy shows that. */
#include "sample/python_thread.h"

#include "base/clock.h"
#include "probe/python_objects.h"
#include "sample/remote.h"

enum {
    PAGE = 4096,
    PAGE_LIMIT = 128,
    FRAME_HEAD_LIMIT = 256,
    /* In code that calls small functions all the time, about half of them make a chain. */
    ATTEMPTS = 16,
    /* A torn chain may be a circle. */
    WALK_LIMIT = 4096,
    /* Kept from the outer end of a stack that is too deep, where the user's script is. */
    OUTER_FRAMES = 32,
};

/* The way to the innermost frame. In 3.11 and 3.12 it leads through the C stack; otherwise both
 * are the same word. */
struct top {
    uint64_t in_state;
    uint64_t frame;
};

struct reading {
    struct interpreter *interpreter;
    uint64_t state_word; /* the addresses of the two words of a `struct top` */
    uint64_t frame_word;
    struct top before;
    struct top after;
    bool was_late;      /* a page was copied after `after` was read */
    bool callers_moved; /* between the two copies */
    uint32_t count;
    uint64_t addresses[PAGE_LIMIT];
    bool used[PAGE_LIMIT];
    char pages[2][PAGE_LIMIT][PAGE];
};

static size_t add_top(const struct reading *reading, struct iovec *remote)
{
    remote[0] = remote_range(reading->state_word, sizeof(uint64_t));
    remote[1] = remote_range(reading->frame_word, sizeof(uint64_t));
    return 2;
}

static bool copy_pages(struct reading *reading)
{
    struct iovec local[] = {{&reading->before, sizeof(struct top)},
                            {reading->pages[0], (size_t)reading->count * PAGE},
                            {reading->pages[1], (size_t)reading->count * PAGE},
                            {&reading->after, sizeof(struct top)}};
    struct iovec remote[2 * PAGE_LIMIT + 4];
    size_t count = add_top(reading, remote);
    for (uint32_t i = 0; i < 2 * reading->count; i++)
        remote[count++] = remote_range(reading->addresses[i % reading->count], PAGE);
    count += add_top(reading, remote + count);
    return process_vm_readv(reading->interpreter->pid, local, COUNT_OF(local), remote, count, 0) ==
           (ssize_t)(2 * local[1].iov_len + 2 * sizeof(struct top));
}

static bool copy_top_again(struct reading *reading)
{
    struct iovec local = {&reading->after, sizeof(struct top)};
    struct iovec remote[2];
    return process_vm_readv(reading->interpreter->pid, &local, 1, remote, add_top(reading, remote),
                            0) == sizeof(struct top);
}

/* NULL if it is not mapped. */
static const char *find_page(struct reading *reading, int copy, uint64_t address)
{
    uint32_t index = 0;
    while (index < reading->count && reading->addresses[index] != address)
        index++;
    if (index == reading->count) {
        reading->was_late = true;
        index -= index == PAGE_LIMIT;
        if (!remote_read(reading->interpreter->pid, address, reading->pages[0][index], PAGE))
            return NULL;
        memcpy(reading->pages[1][index], reading->pages[0][index], PAGE);
        reading->addresses[index] = address;
        reading->count = index + 1;
    }
    reading->used[index] = true;
    return reading->pages[copy][index];
}

static bool copy_frame(struct reading *reading, int copy, uint64_t address, char *frame,
                       size_t size)
{
    for (size_t done = 0; done < size;) {
        size_t offset = (address + done) % PAGE;
        size_t part = size - done < PAGE - offset ? size - done : PAGE - offset;
        const char *page = find_page(reading, copy, address + done - offset);
        if (!page)
            return false;
        memcpy(frame + done, page + offset, part);
        done += part;
    }
    return true;
}

static size_t frame_head_size(const struct python_layout *layout)
{
    const uint16_t fields[] = {layout->frame_previous, layout->frame_code,
                               layout->frame_instruction, layout->frame_owner};
    size_t last = 0;
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        last = fields[i] != PYTHON_ABSENT && fields[i] > last ? fields[i] : last;
    return (last / sizeof(uint64_t) + 1) * sizeof(uint64_t);
}

static void add_frame(struct python_stack *stack, struct record_python_frame frame)
{
    if (stack->count == PYTHON_DEPTH) {
        struct record_python_frame *outer = stack->frames + PYTHON_DEPTH - OUTER_FRAMES;
        memmove(outer, outer + 1, (OUTER_FRAMES - 1) * sizeof *outer);
        stack->count--;
    }
    stack->frames[stack->count++] = frame;
}

static bool walk(struct reading *reading, struct python_stack *stack)
{
    const struct python_layout *layout = reading->interpreter->layout;
    size_t size = frame_head_size(layout);
    int64_t now = clock_now();
    uint64_t address = reading->before.frame;
    stack->count = 0;
    for (uint32_t step = 0; address && step < WALK_LIMIT; step++) {
        char frame[FRAME_HEAD_LIMIT];
        struct record_python_frame described;
        enum frame_kind kind =
            copy_frame(reading, 0, address, frame, size)
                ? interpreter_describe(reading->interpreter, frame, now, &described)
                : FRAME_TORN;
        if (kind == FRAME_TORN)
            return false;
        char again[FRAME_HEAD_LIMIT];
        if (step && copy_frame(reading, 1, address, again, size))
            reading->callers_moved |=
                python_frame_instruction(layout, frame) != python_frame_instruction(layout, again);
        if (kind == FRAME_SHOWN)
            add_frame(stack, described);
        address = (uintptr_t)python_pointer_at(frame, layout->frame_previous);
    }
    return !address;
}

static bool find_frame_word(struct reading *reading)
{
    uint16_t offset = reading->interpreter->layout->c_frame_top;
    uint64_t holder;
    reading->frame_word = reading->state_word;
    if (offset == PYTHON_ABSENT)
        return true;
    if (!remote_read(reading->interpreter->pid, reading->state_word, &holder, sizeof holder))
        return false;
    reading->frame_word = holder + offset;
    return true;
}

/* The frame's word moves at each call from C to Python, such as a constructor or an operator, so it
 * is often out of date by the time of the copy. It then still leads to the outer frames. */
static bool held_still(const struct reading *reading)
{
    uint16_t offset = reading->interpreter->layout->c_frame_top;
    return !reading->callers_moved &&
           memcmp(&reading->before, &reading->after, sizeof(struct top)) == 0 &&
           (offset == PYTHON_ABSENT || reading->before.in_state + offset == reading->frame_word);
}

/* False if the frames made no chain. If they did, they may still have been changing. */
static bool attempt(struct reading *reading, struct python_stack *stack)
{
    reading->was_late = reading->callers_moved = false;
    memset(reading->used, 0, sizeof reading->used);
    if (!find_frame_word(reading) || !copy_pages(reading)) {
        reading->count = 0; /* one of them may have been unmapped */
        return false;
    }
    return walk(reading, stack) && (!reading->was_late || copy_top_again(reading));
}

/* How many outer frames two readings agree on. The innermost of them may have moved on to another
 * line. */
static uint32_t count_common_frames(const struct python_stack *stack,
                                    const struct python_stack *other)
{
    uint32_t common = 0;
    for (bool same_line = true; same_line && common < stack->count && common < other->count;) {
        const struct record_python_frame *frame = &stack->frames[stack->count - 1 - common];
        const struct record_python_frame *twin = &other->frames[other->count - 1 - common];
        if (frame->function != twin->function || frame->file != twin->file)
            break;
        same_line = frame->line == twin->line;
        common++;
    }
    return common;
}

/* Code that calls small functions all the time never holds still. Dropping its samples would
 * understate it, so they lose only the frames that changed. */
static enum python_reading read_frames(struct reading *reading, struct python_stack *stack)
{
    struct python_stack earlier = {.count = 0};
    for (int i = 0; i < ATTEMPTS; i++) {
        if (!attempt(reading, stack))
            continue;
        if (held_still(reading))
            return stack->count ? PYTHON_READ : PYTHON_IDLE;
        uint32_t common = count_common_frames(stack, &earlier);
        if (common) {
            memmove(stack->frames, stack->frames + stack->count - common,
                    common * sizeof *stack->frames);
            stack->count = common;
            return PYTHON_READ;
        }
        if (stack->count)
            earlier = *stack;
    }
    return PYTHON_TORN;
}

/* A thread that only visits Python frees its state when it leaves, and another's may take its
 * place. */
static bool owns_state(const struct interpreter *interpreter,
                       const struct status_python_thread *thread, uint64_t state)
{
    uint64_t owner;
    return state &&
           remote_read(interpreter->pid, state + thread->owner_offset, &owner, sizeof owner) &&
           owner == thread->owner;
}

enum python_reading python_thread_read(struct interpreter *interpreter,
                                       const struct status_python_thread *thread,
                                       struct frame_pages *pages, struct python_stack *stack)
{
    static struct reading reading; /* large, and there is one sampling thread */
    uint64_t state = thread->state;
    if (!owns_state(interpreter, thread, state))
        return PYTHON_IDLE;
    reading.interpreter = interpreter;
    reading.state_word = state + interpreter->layout->thread_top;
    reading.count = 0;
    ARRAY_EACH (address, &pages->addresses)
        reading.addresses[reading.count++] = *address;
    enum python_reading result = read_frames(&reading, stack);
    pages->addresses.count = 0;
    for (uint32_t i = 0; i < reading.count; i++) {
        if (reading.used[i])
            ARRAY_PUSH(&pages->addresses, reading.addresses[i]);
    }
    return result;
}
