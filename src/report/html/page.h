/* What the writers of the page's data share. data.js reads what they write. */
#pragma once

#include "report/html/html.h"
#include "report/idle_words.h"

enum {
    ACTIVITY_COUNT = BUSY_WITH_KERNEL + 1
};

/* A call whose story is told. A key one is the typical or longest call of a finding that matters.
 */
struct story {
    uint32_t call;
    bool key;
};

/* A stretch of the run, and the length below which neighbours in it are merged. */
struct focus {
    double start;
    double end;
    double grain;
    bool key;
};

struct page {
    const struct analysis *analysis;
    const struct model *model;
    struct table first_loss; /* by call: an index into the analysis's losses */
    uint32_t *next_loss;     /* of the same call, or NONE */
    bool with_source;
    /* Every allowance is divided by this. It rises until the page is small enough. */
    uint32_t thrift;

    /* The rest belongs to one attempt. */
    struct json *json;
    struct strings names;
    ARRAY(struct story) stories;
    struct table story_of; /* by call */
    ARRAY(struct focus) foci;
    bool *lane_needed;
    ARRAY(struct frame) places;
    struct table place_of;
};

/* Threads are the first lanes, and queues the rest. */
static inline uint32_t lane_count(const struct model *model)
{
    return model->threads.count + model->queues.count;
}

static inline uint32_t queue_lane(const struct model *model, uint32_t queue)
{
    return queue == NONE ? NONE : model->threads.count + queue;
}

static inline uint32_t page_allowance(const struct page *page, uint32_t generous)
{
    return generous > page->thrift ? generous / page->thrift : 1;
}

/* The device of the rank that the others wait for, or NONE. */
static inline uint32_t page_late_device(const struct page *page)
{
    const struct late_rank *late = &page->analysis->findings->late_rank;
    return late->lateness ? late->device : NONE;
}

/* Writes a text as its index in the page's table of names. 0 is the empty text. */
void page_name(struct page *page, const char *key, const char *text);
void page_words(struct page *page, const char *key, string_id words);

/* These write a line of code as its index in the page's table of places, or null if unknown. */
void page_frame(struct page *page, const char *key, const struct frame *frame);
void page_site(struct page *page, const char *key, uint32_t site);

/* An idle reason's name, "kernel" or "copy". */
const char *activity_name(enum activity activity);

/* Writes a time for each activity. Its BUSY is for copies alone, as in `struct slice`. */
void page_shares(struct page *page, const char *key, const int64_t ns[ACTIVITY_COUNT]);

/* Writes an index, or null for NONE. */
void page_index(struct page *page, const char *key, uint32_t index);

/* Asks for a call's story. */
void page_tell(struct page *page, uint32_t call, bool key);

/* The writers, in the order that they must run: findings ask for stories, stories for lanes, and
 * nearly all for places. */
void page_remedies(struct page *page);
void page_devices(struct page *page);
void page_longest_wait(struct page *page);
void page_whole_run(struct page *page);
void page_findings(struct page *page);
void page_steps(struct page *page);
void page_stories(struct page *page);
void page_lanes(struct page *page);
void page_places(struct page *page);

/* page.html with its styles and scripts, before and after the data. Made by embed_page.cmake. */
extern const unsigned char PAGE_BEFORE_DATA[];
extern const unsigned char PAGE_AFTER_DATA[];
