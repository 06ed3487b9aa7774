/* Growing and sorting arrays. */
#include "base/array.h"

#include <string.h>

#include "base/memory.h"
#include "base/parallel.h"

enum {
    FIRST_CAPACITY = 8,
    /* Sorting this many items takes some hundreds of microseconds, which pays for a thread. */
    FEWEST_TO_SHARE = 1 << 16,
};

void *array_grow(void *items, uint32_t *capacity, size_t wanted, size_t size)
{
    if (wanted >= NONE)
        memory_exhausted();
    size_t grown = (size_t)*capacity + *capacity / 2 + FIRST_CAPACITY;
    if (grown < wanted || grown >= NONE)
        grown = wanted;
    *capacity = (uint32_t)grown;
    return memory_resize(items, grown, size);
}

void array_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    const char *bytes = items;
    for (size_t i = 1; i < count; i++) {
        if (compare(bytes + (i - 1) * size, bytes + i * size) > 0) {
            qsort(items, count, size, compare);
            return;
        }
    }
}

struct keyed {
    int64_t *keys;
    uint32_t *indexes;
};

static struct keyed keyed_create(uint32_t count)
{
    return (struct keyed){memory_resize(NULL, count, sizeof(int64_t)),
                          memory_resize(NULL, count, sizeof(uint32_t))};
}

/* Merges two sorted neighbours. Records arrive nearly in order, so it moves only the stretch in
 * which the two overlap. */
static void merge(struct keyed all, struct keyed spare, size_t first, size_t middle, size_t end)
{
    size_t place = middle;
    while (place > first && all.keys[place - 1] > all.keys[middle])
        place--;
    size_t count = middle - place;
    if (!count)
        return;
    memcpy(spare.keys, all.keys + place, count * sizeof *all.keys);
    memcpy(spare.indexes, all.indexes + place, count * sizeof *all.indexes);
    for (size_t left = 0, right = middle; left < count; place++) {
        bool take_right = right < end && all.keys[right] < spare.keys[left];
        all.keys[place] = take_right ? all.keys[right] : spare.keys[left];
        all.indexes[place] = take_right ? all.indexes[right++] : spare.indexes[left++];
    }
}

static void merge_sort(struct keyed all, struct keyed spare, size_t first, size_t end)
{
    size_t ordered = first + 1;
    while (ordered < end && all.keys[ordered - 1] <= all.keys[ordered])
        ordered++;
    if (ordered >= end)
        return;
    size_t middle = first + (end - first) / 2;
    if (ordered < middle)
        merge_sort(all, spare, first, middle);
    merge_sort(all, spare, middle, end);
    merge(all, spare, first, middle, end);
}

/* A stretch of the items, which one thread sorts. */
struct sorting {
    const void *context;
    int64_t (*key)(const void *context, uint32_t index);
    struct keyed all;
    struct keyed spare; /* half as long as the stretch */
    uint32_t first;
    uint32_t end;
};

static void sort_stretch(void *context)
{
    const struct sorting sorting = *(const struct sorting *)context;
    for (uint32_t i = sorting.first; i < sorting.end; i++) {
        sorting.all.keys[i] = sorting.key(sorting.context, i);
        sorting.all.indexes[i] = i;
    }
    merge_sort(sorting.all, sorting.spare, sorting.first, sorting.end);
}

static void sort_by_halves(struct sorting whole)
{
    struct sorting left = whole;
    struct sorting right = whole;
    left.end = right.first = whole.end / 2;
    right.spare.keys += left.end / 2;
    right.spare.indexes += left.end / 2;
    parallel_run((struct job){sort_stretch, &left}, (struct job){sort_stretch, &right});
    merge(whole.all, whole.spare, 0, left.end, whole.end);
}

uint32_t *array_order(const void *context, uint32_t count,
                      int64_t (*key)(const void *context, uint32_t index))
{
    uint32_t ordered = 0;
    for (int64_t last = INT64_MIN; ordered < count; ordered++) {
        int64_t value = key(context, ordered);
        if (value < last)
            break;
        last = value;
    }
    if (ordered == count)
        return NULL;

    struct sorting whole = {context, key, keyed_create(count), keyed_create(count / 2), 0, count};
    if (count < FEWEST_TO_SHARE)
        sort_stretch(&whole);
    else
        sort_by_halves(whole);
    free(whole.all.keys);
    free(whole.spare.keys);
    free(whole.spare.indexes);
    return whole.all.indexes;
}

/* Items that have been overwritten wait in a ring, which is as long as the furthest move. */
void array_permute(void *items, uint32_t count, size_t size, const uint32_t *order)
{
    size_t slots = 1;
    for (uint32_t i = 0; i < count; i++) {
        while (i >= order[i] + slots)
            slots *= 2;
    }
    char *bytes = items;
    char *ring = memory_resize(NULL, slots < count ? slots : count, size);
    for (uint32_t i = 0; i < count; i++) {
        size_t from = order[i];
        if (from == i)
            continue;
        memcpy(ring + (i & (slots - 1)) * size, bytes + i * size, size);
        memcpy(bytes + i * size,
               from > i ? bytes + from * size : ring + (from & (slots - 1)) * size, size);
    }
    free(ring);
}

uint32_t *indexes_create(size_t count)
{
    return memset(memory_zeroed(count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}
