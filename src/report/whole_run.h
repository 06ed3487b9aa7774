/* The words about an always-on run as a whole, which the text and the page share. */
#pragma once

#include "report/report.h"

/* "The whole run: 6.02 s inside 411,793 calls. Its worst stalls:" */
struct phrase whole_run_words(const struct analysis *analysis);

/* "150 ms in clBuildProgram, at 5.82 s" */
struct phrase stall_words(const struct model *windows, const struct explained_stall *stall);
struct phrase stall_place(const struct explained_stall *stall);

/* Whether it tells more than the longer ones before it in the list. */
bool stall_is_news(const stall_list *stalls, const struct explained_stall *stall);
