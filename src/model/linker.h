/* The state of the one pass that links the operations. Private to src/model. */
#pragma once

#include "model/builder.h"
#include "model/links.h"

struct queue_state {
    uint32_t last;          /* what the next operation follows: out of order, the last barrier */
    index_list loose;       /* operations since `last` that may end in any order */
    uint32_t loose_awaited; /* how many of those the device's last wait stands for */
    uint32_t unknown_waits_seen;
    bool new_for_device;  /* used since the last wait for its device */
    bool new_for_default; /* used since the last operation on the legacy default stream */
};

struct device_state {
    uint32_t last_wait;
    uint32_t last_on_default;
    uint32_t default_wait; /* stands for streams that have left `used_since_default`; or NONE */
    index_list used_since_wait;
    index_list used_since_default;
};

struct linker {
    struct model *model;
    struct queue_state *queues;
    struct device_state *devices;
    uint32_t *unknown_waits; /* for each process: stream waits whose event is not known */
    uint32_t *thread_last;   /* for each thread: its last timed operation */
    struct table events;     /* (process, event) to the marker that recorded it last */
    index_list found;
    uint32_t op; /* the one being linked */
};

void linker_add(struct linker *linker, struct dependency dependency);

/* These add the dependencies that an import did not record, where its times show them. */
void infer_event_wait(struct linker *linker);
void infer_awaited(struct linker *linker);
void infer_graph_edge(struct linker *linker);

/* Whether they will search the links' index of timed operations. */
bool infer_needs_index(const struct model *model);
