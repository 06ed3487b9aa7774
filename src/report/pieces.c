/* Words and lines that several reports share. */
#include <string.h>

#include "report/report.h"

struct phrase frame_words(const struct model *model, const struct frame *frame)
{
    struct phrase function = short_name(model_text(model, frame->function));
    struct phrase place = frame_place(model, frame);

    struct phrase words;
    snprintf(words.text, sizeof words.text, "%.80s%s%.170s", function.text,
             function.text[0] && place.text[0] ? "  " : "", place.text);
    return words;
}

struct phrase site_words(const struct model *model, uint32_t site)
{
    if (site == NONE)
        return (struct phrase){""};
    const struct frame *frame = &model->sites.items[site];
    struct phrase words = frame_words(model, frame);
    const char *module = path_base_name(model_text(model, frame->module));
    size_t used = strlen(words.text);
    if (frame->line && (strstr(module, ".so") || strcasestr(module, ".dll")))
        snprintf(words.text + used, sizeof words.text - used, " in %s", module);
    return words;
}

static void describe_op(const struct model *model, const struct part *part, char *text, size_t size)
{
    const struct reason *reason = &part->reason;
    const struct op *op = &model->ops.items[reason->op];
    struct phrase via = via_words(model, reason);
    struct phrase queue = queue_words(model, op->queue);
    char times[48] = "";
    if (part->count > 1)
        snprintf(times, sizeof times, " x%s", units_count(part->count).text);
    bool plain = reason->cause == CAUSE_DEVICE_WORK || reason->cause == CAUSE_HOST_FUNCTION;
    snprintf(text, size, "%s%s%s%s%s%s%s%s", short_name(op_name(model, op)).text, times,
             queue.text[0] ? "  on " : "", queue.text, via.text[0] ? ", " : "", via.text,
             plain ? "" : ": ", plain ? "" : cause_phrase(reason->cause, reason->detail));
}

void describe_part(const struct model *model, const struct part *part, char *text, size_t size)
{
    const struct reason *reason = &part->reason;
    const char *phrase = cause_phrase(reason->cause, reason->detail);
    if (reason->op != NONE) {
        describe_op(model, part, text, size);
    } else if (reason->blame != NONE) {
        struct phrase place =
            site_place(model, call_site(model, &model->calls.items[reason->blame]));
        snprintf(text, size, "%s: %s%s%s (call %u)", phrase, reason_culprit(model, reason),
                 place.text[0] ? " at " : "", place.text, reason->blame);
    } else {
        snprintf(text, size, "%s", phrase);
    }
}

void print_part(struct terminal *terminal, int indent, const struct model *model,
                const struct part *part, bool with_cause)
{
    enum {
        TIME_WIDTH = 7,
        CAUSE_WIDTH = 15
    };
    char text[1024];
    describe_part(model, part, text, sizeof text);
    int cause_width = with_cause ? CAUSE_WIDTH : 0;
    terminal_line(terminal, indent, TIME_WIDTH + 2 + cause_width, STYLE_PLAIN, "%*s  %-*s%s%s",
                  TIME_WIDTH, units_time(part->ns).text, cause_width,
                  with_cause ? cause_name(part->reason.cause) : "", text,
                  part->reason.inferred ? " (inferred)" : "");
}
