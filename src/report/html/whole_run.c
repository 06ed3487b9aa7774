/* With --always-on: the worst stalls and the totals. Most stalls lie outside the windows, so they
 * have no story, and are written as words. */
#include "report/whole_run.h"

#include "report/html/page.h"

enum {
    MOST_TOTALS = 10
};

static void write_stall(struct page *page, const struct explained_stall *stall)
{
    const struct part *part = stall_main_part(stall);
    char cause[1024];
    describe_part(stall->model, part, cause, sizeof cause);
    json_object(page->json, NULL);
    page_name(page, "call", stall_words(page->model, stall).text);
    page_name(page, "place", stall_place(stall).text);
    page_name(page, "cause", cause);
    json_integer(page->json, "ns", part->ns);
    json_boolean(page->json, "inferred", part->reason.inferred);
    json_boolean(page->json, "news", stall_is_news(&page->analysis->stalls, stall));
    json_object_end(page->json);
}

void page_whole_run(struct page *page)
{
    const struct model *model = page->model;
    if (!model->whole_run)
        return;
    json_object(page->json, "wholeRun");
    page_name(page, "heading", whole_run_words(page->analysis).text);
    json_array(page->json, "stalls");
    ARRAY_EACH (stall, &page->analysis->stalls)
        write_stall(page, stall);
    json_array_end(page->json);
    json_array(page->json, "totals");
    for (uint32_t i = 0; i < model->whole_run->totals.count && i < MOST_TOTALS; i++) {
        const struct api_total *total = &model->whole_run->totals.items[i];
        json_object(page->json, NULL);
        page_name(page, "api", model_text(model, model->apis.items[total->api].name));
        json_integer(page->json, "count", (int64_t)total->count);
        json_integer(page->json, "ns", total->ns);
        json_object_end(page->json);
    }
    json_array_end(page->json);
    json_object_end(page->json);
}
