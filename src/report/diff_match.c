/* Matches the findings of two runs by cause and site, although edits move lines and rename files.
 */
#include <string.h>

#include "base/memory.h"
#include "report/diff.h"

/* What must be equal, beside the cause. Matching tries the strictest first. */
enum field {
    FIELD_API = 1 << 0,
    FIELD_FUNCTION = 1 << 1,
    FIELD_FILE = 1 << 2,
};

static const unsigned LEVELS[] = {
    FIELD_API | FIELD_FUNCTION | FIELD_FILE,
    FIELD_API | FIELD_FUNCTION,
    FIELD_FUNCTION | FIELD_FILE,
    FIELD_API | FIELD_FILE,
    FIELD_API,
};

/* A finding whose time changes by less than one part in this many is the same. */
enum {
    SAME_WITHIN_ONE_IN = 5
};

struct entry {
    uint64_t key;
    uint64_t position; /* its line, or else its offset */
    int64_t ns;
    const struct finding *finding;
    uint32_t id;
    bool matched;
};

struct side {
    const struct analysis *analysis;
    ARRAY(struct entry) entries;
    uint32_t number; /* 1 or 2 */
};

static uint64_t hash_text(const char *text)
{
    return strings_hash(text, strlen(text));
}

static void set_key(const struct side *side, struct entry *entry, unsigned fields)
{
    const struct model *model = side->analysis->model;
    const struct finding *finding = entry->finding;
    struct frame site =
        finding->site == NONE ? (struct frame){0} : model->sites.items[finding->site];
    const char *file = path_base_name(model_text(model, site.file ? site.file : site.module));
    uint64_t parts[] = {
        finding->cause,
        fields & FIELD_API ? hash_text(model_text(model, model->apis.items[finding->api].name)) : 0,
        fields & FIELD_FUNCTION ? hash_text(model_text(model, site.function)) : 0,
        fields & FIELD_FILE ? hash_text(file) : 0,
        /* With no site, the function's name is all that tells findings apart. */
        finding->site == NONE && !(fields & FIELD_API) ? table_pair(side->number, entry->id) : 0};
    entry->key = strings_hash(parts, sizeof parts);
    entry->position = site.line ? site.line : site.offset;
}

static int compare_entries(const void *first, const void *second)
{
    const struct entry *left = first;
    const struct entry *right = second;
    if (left->key != right->key)
        return COMPARE(left->key, right->key);
    if (left->position != right->position)
        return COMPARE(left->position, right->position);
    return COMPARE(left->id, right->id);
}

/* Drops what is matched, and sorts the rest for the next level. */
static void prepare(struct side *side, unsigned fields)
{
    uint32_t kept = 0;
    ARRAY_EACH (entry, &side->entries) {
        set_key(side, entry, fields);
        if (!entry->matched)
            side->entries.items[kept++] = *entry;
    }
    side->entries.count = kept;
    ARRAY_SORT(&side->entries, compare_entries);
}

struct group {
    struct entry *entries;
    uint32_t count;
};

static struct group group_at(const struct side *side, uint32_t *cursor, uint64_t key)
{
    while (*cursor < side->entries.count && side->entries.items[*cursor].key < key)
        ++*cursor;
    struct group group = {side->entries.items + *cursor, 0};
    for (; *cursor < side->entries.count && side->entries.items[*cursor].key == key; ++*cursor)
        group.count++;
    return group;
}

/* Findings at a moved line keep their number of calls, and about their time. */
static double distance(const struct entry *left, const struct entry *right)
{
    double one = (double)left->ns + 1;
    double other = (double)right->ns + 1;
    double ratio = one > other ? other / one : one / other;
    return (left->finding->count != right->finding->count) + (1 - ratio) +
           (left->position != right->position) * 0.25;
}

/* Edits move lines but keep their order. Each entry of the smaller group takes its likest partner
 * among those that leave enough for the entries after it. */
static void match_groups(struct diff *diff, struct group before, struct group after)
{
    bool shrank = after.count < before.count;
    struct group few = shrank ? after : before;
    struct group many = shrank ? before : after;
    uint32_t next = 0;
    for (uint32_t i = 0; i < few.count; i++) {
        struct entry *entry = &few.entries[i];
        uint32_t best = next;
        for (uint32_t other = next + 1; other <= many.count - (few.count - i); other++) {
            if (distance(entry, &many.entries[other]) < distance(entry, &many.entries[best]))
                best = other;
        }
        struct entry *partner = &many.entries[best];
        entry->matched = partner->matched = true;
        const struct entry *earlier = shrank ? partner : entry;
        const struct entry *later = shrank ? entry : partner;
        ARRAY_PUSH(&diff->changes,
                   (struct change){earlier->finding, later->finding, earlier->ns, later->ns});
        next = best + 1;
    }
}

/* The function alone is enough only for its one finding on each side, and where a side has no site
 * to tell them apart. */
static bool may_match_anywhere(struct group before, struct group after)
{
    return before.count == 1 && after.count == 1 &&
           (before.entries->finding->site == NONE || after.entries->finding->site == NONE);
}

static void match_level(struct diff *diff, struct side *before, struct side *after, unsigned fields)
{
    prepare(before, fields);
    prepare(after, fields);
    for (uint32_t left = 0, right = 0; left < before->entries.count && after->entries.count;) {
        uint64_t key = before->entries.items[left].key;
        struct group earlier = group_at(before, &left, key);
        struct group later = group_at(after, &right, key);
        if (fields != FIELD_API || may_match_anywhere(earlier, later))
            match_groups(diff, earlier, later);
    }
}

static int64_t share_of(const struct diff *diff, const struct analysis *analysis, int64_t ns)
{
    return diff->per_step ? ns / analysis->course->steady.steps.count : ns;
}

static struct side side_create(const struct diff *diff, const struct analysis *analysis,
                               uint32_t number)
{
    struct side side = {analysis, {0}, number};
    for (uint32_t id = 0; id < analysis_finding_count(analysis); id++) {
        const struct finding *finding = analysis_ranked(analysis, id);
        int64_t ns = share_of(diff, analysis, finding_time(finding));
        if (!diff->per_step || course_is_steady(analysis->course, finding->typical))
            ARRAY_PUSH(&side.entries, (struct entry){.ns = ns, .finding = finding, .id = id});
    }
    return side;
}

int64_t change_ns(const struct change *change)
{
    return change->after_ns - change->before_ns;
}

enum change_status change_status(const struct change *change)
{
    if (!change->after)
        return CHANGE_GONE;
    if (!change->before)
        return CHANGE_NEW;
    if (llabs(change_ns(change)) <= change->before_ns / SAME_WITHIN_ONE_IN)
        return CHANGE_SAME;
    return change_ns(change) < 0 ? CHANGE_BETTER : CHANGE_WORSE;
}

static int compare_changes(const void *left, const void *right)
{
    return COMPARE(llabs(change_ns(right)), llabs(change_ns(left)));
}

/* Merged maps and work that is paid once leave a part of their finding behind. */
static bool was_fixed(const struct change *change)
{
    const struct finding *before = change->before;
    if (!before || before->cause == CAUSE_CALL_COST || before->cause == CAUSE_WAKE_UP)
        return before && !change->after;
    if (before->late_event != NONE && change->after && change->after->late_event == NONE)
        return true;
    bool partly = before->again_ns || before->device_ns;
    return change->after_ns <= change->before_ns / 2 ||
           (partly && change_status(change) == CHANGE_BETTER);
}

/* A change was made if the finding that carries its saving went. */
static void predict_changes(struct diff *diff)
{
    const struct analysis *before = diff->before;
    bool *made = memory_zeroed(before->savings.offers.count, sizeof *made);
    ARRAY_EACH (change, &diff->changes) {
        if (!was_fixed(change))
            continue;
        diff->any_fixed = true;
        const struct offer *offer = offer_of(before, change->before);
        if (!offer)
            continue;
        made[outcome_of(before, change->before)->offer] = true;
        diff->predicted_is_bound |= offer->is_bound;
    }
    diff->predicted = savings_together(before->findings, &before->savings, made);
    diff->predicted.ns =
        share_of(diff, before, saving_figure(diff->predicted, diff->predicted_is_bound));
    diff->real_ns = compared_ns(diff, before) - compared_ns(diff, diff->after);
    free(made);
}

struct diff diff_create(struct analysis *before, struct analysis *after)
{
    struct diff diff = {.before = before, .after = after};
    diff.per_step = diff_needs_steps(before, after) && both_have_steps(before, after);
    struct side earlier = side_create(&diff, before, 1);
    struct side later = side_create(&diff, after, 2);
    for (size_t level = 0; level < COUNT_OF(LEVELS); level++)
        match_level(&diff, &earlier, &later, LEVELS[level]);
    prepare(&earlier, 0);
    prepare(&later, 0);
    ARRAY_EACH (entry, &earlier.entries)
        ARRAY_PUSH(&diff.changes,
                   (struct change){.before = entry->finding, .before_ns = entry->ns});
    ARRAY_EACH (entry, &later.entries)
        ARRAY_PUSH(&diff.changes, (struct change){.after = entry->finding, .after_ns = entry->ns});
    ARRAY_FREE(&earlier.entries);
    ARRAY_FREE(&later.entries);
    ARRAY_SORT(&diff.changes, compare_changes);
    predict_changes(&diff);
    return diff;
}

void diff_free(struct diff *diff)
{
    ARRAY_FREE(&diff->changes);
}
