/* The reports on one analysis. */
#pragma once

#include "analysis/analysis.h"
#include "report/json_writer.h"
#include "report/terminal.h"

struct report_options {
    const char *input;   /* as the user would type it after `unstall why`; NULL for several */
    int64_t min_ns;      /* JSON lists the calls that took at least this long */
    bool all;            /* text shows every remedy and finding in full, beyond one screen */
    const char *command; /* that ran the program, as a shell would take it; NULL if not known */
};

void report_text(struct terminal *terminal, const struct analysis *analysis,
                 const struct report_options *options);
void report_json(FILE *file, const struct analysis *analysis, const struct report_options *options);

/* One call in full. */
void report_why(struct terminal *terminal, const struct analysis *analysis, uint32_t id);
void report_why_json(FILE *file, const struct analysis *analysis, uint32_t id);

/* Pieces that the reports share. */
enum {
    JSON_SCHEMA = 1
};

void json_finding(struct json *json, const char *key, const struct analysis *analysis,
                  const struct finding *finding);
void json_warnings(struct json *json, const struct analysis *analysis);
void json_site(struct json *json, const char *key, const struct model *model, uint32_t site);
void json_part_fields(struct json *json, const struct model *model, const struct part *part);
void json_frame_fields(struct json *json, const struct model *model, const struct frame *frame);

/* `verdict` and `steady`; `remedies`; `devices`; `late_rank`; `timers`. */
void json_pace(struct json *json, const struct analysis *analysis);
void json_remedies(struct json *json, const struct analysis *analysis);
void json_devices(struct json *json, const struct analysis *analysis);
void json_late_rank(struct json *json, const struct analysis *analysis);
void json_timers(struct json *json, const struct analysis *analysis);

/* `always_on`, if the run was recorded so. */
void json_whole_run(struct json *json, const struct analysis *analysis);

/* What a finding's fix is worth, in a few words. */
struct phrase worth_words(const struct analysis *analysis, const struct finding *finding);

/* Whether the finding carries a saving that is a reason to act. */
bool finding_saves(const struct analysis *analysis, const struct finding *finding);

/* Whether the finding is more than a detail. */
bool deserves_room(const struct analysis *analysis, const struct finding *finding);

/* The rank of a call that never returned, or else of the finding with the most time, leaving
 * start-up aside; or NONE. It is what the user came to ask about, even when no fix saves anything.
 */
uint32_t most_pressing(const struct analysis *analysis);

/* Whether a finding has more to say than the parts of a wait, or the change that covers it. */
bool has_a_story(const struct analysis *analysis, const struct finding *finding);

/* A call that stalled for a reason that is no wait, or that never returned, is what the user came
 * to ask about, even where no change saves anything. NULL if there is none but `waiting`, the
 * longest wait's. */
const struct finding *pressing_finding(const struct analysis *analysis,
                                       const struct finding *waiting);

/* The share of the call that waited longest for the device, or NULL. */
const struct share *longest_wait(const struct analysis *analysis);

/* "read_back  src/output.c:88". Empty for NONE. */
struct phrase site_words(const struct model *model, uint32_t site);
struct phrase frame_words(const struct model *model, const struct frame *frame);

/* One line of a call's breakdown: "infer  stream 13, through the event recorded at ..." */
void describe_part(const struct model *model, const struct part *part, char *text, size_t size);
void print_part(struct terminal *terminal, int indent, const struct model *model,
                const struct part *part, bool with_cause);
