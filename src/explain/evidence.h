/* Puts findings into words: a title, the evidence and the fix. */
#pragma once

#include "base/units.h"
#include "explain/findings.h"

/* From this many calls on, one line counts as being in a loop. */
enum {
    LOOP_COUNT = 4
};

/* What the finding's calls have in common. */
struct facts {
    struct analysis *analysis;
    const struct model *model;
    struct finding *finding;
    const struct call *typical;
    const struct api *api;
    uint64_t bytes; /* summed over the calls that have a size */
    uint32_t sized;
    uint32_t unfinished;
    uint32_t again;
    uint32_t processes;
    bool same_size;
    bool opencl;
    bool in_loop;
};

/* Whether CUDA_LAUNCH_BLOCKING is what made these calls wait. */
static inline bool facts_launch_blocking(const struct facts *facts)
{
    return call_process_has(facts->model, facts->typical, PROCESS_LAUNCH_BLOCKING) &&
           !(facts->api->traits & (API_DRAINS_DEVICE | API_OPENCL));
}

void describe_findings(struct analysis *analysis);
void mark_repeated_start_up(struct analysis *analysis);

/* The events that queues hand to each other. find_late_events() frees the survey. */
struct hand_off_survey *survey_hand_offs(const struct model *model);
void find_late_events(struct analysis *analysis, struct hand_off_survey *survey);

void analysis_warn(struct analysis *analysis, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Adds a sentence of evidence. The text report shows the first few. */
void note(struct facts *facts, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* One function for each family of causes. Each ignores findings that are not its own. */
void note_waiting(struct facts *facts);
void note_memory(struct facts *facts);
void note_start_up(struct facts *facts);
void note_interop(struct facts *facts);
void note_opencl(struct facts *facts);
void note_system(struct facts *facts);
void note_habits(struct facts *facts);
void advise(struct facts *facts);

/* Tells the finding that carries a saving about another that its fix removes. */
void note_shared_fix(struct analysis *analysis, const struct finding *other);

/* A hand-over is known by its stack, and by the first work that follows it. */
uint64_t hand_over_signature(const struct model *model, const struct loss *loss);

/* Warnings about the run as a whole. */
void warn_opencl(struct analysis *analysis);

/* Returned by value, to be an argument of printf. */
struct phrase {
    char text[256];
};

/* "src/post.c:41", or a symbol, or a module and offset. Empty for NONE. */
struct phrase site_place(const struct model *model, uint32_t site);
struct phrase frame_place(const struct model *model, const struct frame *frame);

/* A C++ name without its return type, namespaces' noise, template and function arguments. */
struct phrase short_name(const char *name);

/* "stream 13" or "queue 2". */
struct phrase queue_words(const struct model *model, uint32_t index);

/* `thread "decode"` or "thread 4711". */
struct phrase thread_words(const struct model *model, uint32_t index);

/* "rank 3 on node2" or "process 4711". */
struct phrase process_words(const struct model *model, uint32_t index);

/* "through the event recorded at src/infer.c:57". Empty for a plain queue. */
struct phrase via_words(const struct model *model, const struct reason *reason);

/* The operating system's counters in one sentence, and the machine-wide ones in another. */
struct phrase usage_words(const struct usage *usage);
struct phrase machine_words(const struct usage *usage);

/* Whether the typical call is a start of CUDA's driver that failed. */
bool is_failed_start(const struct facts *facts);
