/* Puts the page together, with as much detail as its size allows. */
#include <string.h>

#include "base/memory.h"
#include "report/html/page.h"
#include "report/idle_words.h"
#include "system/command.h"

enum {
    /* With the styles and scripts, the page stays under 10 MB. */
    MOST_DATA_BYTES = 9000000,
    /* Templates make kernel names of many kilobytes, which nobody reads to the end. */
    LONGEST_TEXT = 1000,
    MOST_WARNINGS = 50,
};

void page_name(struct page *page, const char *key, const char *text)
{
    char cut[LONGEST_TEXT + sizeof "..."];
    if (text && strnlen(text, LONGEST_TEXT + 1) > LONGEST_TEXT) {
        int length = LONGEST_TEXT;
        while (length && ((unsigned char)text[length] & 0xc0) == 0x80)
            length--;
        snprintf(cut, sizeof cut, "%.*s...", length, text);
        text = cut;
    }
    json_integer(page->json, key, strings_intern(&page->names, text));
}

void page_words(struct page *page, const char *key, string_id words)
{
    page_name(page, key, analysis_text(page->analysis, words));
}

void page_index(struct page *page, const char *key, uint32_t index)
{
    json_integer_if(page->json, key, index != NONE, index);
}

static void write_summary(struct page *page, const struct report_options *options)
{
    const struct analysis *analysis = page->analysis;
    const struct model *model = page->model;
    string_id program = model->processes.count ? model->processes.items[0].name : 0;
    page_name(page, "program", model_text(model, program));
    /* The page is for sharing, so it leaves out where the input is kept. */
    char input[LONGEST_TEXT] = "";
    snprintf(input, sizeof input, "%s", options->input ? options->input : "");
    for (size_t length = strlen(input); length && path_is_separator(input[length - 1]); length--)
        input[length - 1] = '\0';
    page_name(page, "input", path_base_name(input));
    page_words(page, "run", analysis->words.run);
    page_words(page, "outlook", analysis->words.verdict);
    page_words(page, "startUp", analysis->words.start_up);
    page_name(page, "before", outside_words(analysis, false));
    page_name(page, "after", outside_words(analysis, true));
    page_words(page, "allChanges", analysis->words.all_changes);
    page_words(page, "calls", analysis->words.calls);
    json_boolean(page->json, "deviceBound", analysis->savings.pace.verdict == VERDICT_DEVICE_BOUND);
    json_integer(page->json, "wall", model->wall_ns);
    json_array(page->json, "warnings");
    for (uint32_t i = 0; i < analysis->words.warnings.count && i < MOST_WARNINGS; i++)
        page_words(page, NULL, analysis->words.warnings.items[i]);
    json_array_end(page->json);
}

static void write_causes(struct page *page)
{
    json_array(page->json, "causes");
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        json_object(page->json, NULL);
        json_text(page->json, "name", cause_name(cause));
        json_text(page->json, "phrase", cause_phrase(cause, DETAIL_NONE));
        json_integer(page->json, "ns", page->analysis->findings->causes[cause]);
        json_object_end(page->json);
    }
    json_array_end(page->json);
}

static void write_names(struct page *page)
{
    json_array(page->json, "names");
    for (string_id id = 0; id <= page->names.texts.count; id++)
        json_text(page->json, NULL, strings_text(&page->names, id));
    json_array_end(page->json);
}

/* Gives the data as JSON, which the caller frees. `page` is a copy, so each attempt starts anew. */
static char *attempt(struct page page, const struct report_options *options, size_t *size)
{
    struct text_stream data;
    if (!text_stream_open(&data))
        memory_exhausted();
    page.json = json_open(data.file);
    page.lane_needed = memory_zeroed(lane_count(page.model), sizeof *page.lane_needed);
    json_object(page.json, NULL);
    write_summary(&page, options);
    write_causes(&page);
    page_remedies(&page);
    page_devices(&page);
    page_longest_wait(&page);
    page_whole_run(&page);
    page_findings(&page);
    page_steps(&page);
    page_stories(&page);
    page_lanes(&page);
    page_places(&page);
    write_names(&page);
    json_object_end(page.json);
    json_close(page.json);
    if (!text_stream_close(&data))
        memory_exhausted();
    strings_free(&page.names);
    ARRAY_FREE(&page.stories);
    table_free(&page.story_of);
    ARRAY_FREE(&page.foci);
    free(page.lane_needed);
    ARRAY_FREE(&page.places);
    table_free(&page.place_of);
    *size = data.size;
    return data.text;
}

static void index_losses(struct page *page)
{
    const struct analysis *analysis = page->analysis;
    page->next_loss = indexes_create(analysis->findings->losses.count);
    for (uint32_t i = analysis->findings->losses.count; i-- > 0;) {
        uint32_t *first =
            table_slot(&page->first_loss, 0, analysis->findings->losses.items[i].loss.call);
        page->next_loss[i] = *first;
        *first = i;
    }
}

void report_html(FILE *file, const struct analysis *analysis, const struct report_options *options,
                 bool with_source)
{
    struct page page = {
        .analysis = analysis, .model = analysis->model, .with_source = with_source, .thrift = 1};
    index_losses(&page);
    size_t size = 0;
    char *data = attempt(page, options, &size);
    while (size > MOST_DATA_BYTES) {
        free(data);
        page.thrift *= 2;
        data = attempt(page, options, &size);
    }
    fputs((const char *)PAGE_BEFORE_DATA, file);
    fwrite(data, 1, size, file);
    fputs((const char *)PAGE_AFTER_DATA, file);
    free(data);
    table_free(&page.first_loss);
    free(page.next_loss);
}
