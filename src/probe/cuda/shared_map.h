/* A map with a lock of its own, under which no other is taken. */
#pragma once

#include <pthread.h>

#include "probe/map.h"

struct shared_map {
    pthread_mutex_t lock;
    struct map map;
};

#define SHARED_MAP_EMPTY                                                                           \
    {                                                                                              \
        .lock = PTHREAD_MUTEX_INITIALIZER                                                          \
    }

static inline uint64_t shared_map_get(struct shared_map *shared, uint64_t key)
{
    pthread_mutex_lock(&shared->lock);
    uint64_t value = map_get(&shared->map, key);
    pthread_mutex_unlock(&shared->lock);
    return value;
}

static inline void shared_map_put(struct shared_map *shared, uint64_t key, uint64_t value)
{
    pthread_mutex_lock(&shared->lock);
    map_put(&shared->map, key, value);
    pthread_mutex_unlock(&shared->lock);
}

static inline void shared_map_clear(struct shared_map *shared)
{
    pthread_mutex_lock(&shared->lock);
    map_clear(&shared->map);
    pthread_mutex_unlock(&shared->lock);
}
