/* Reads a file's records in batches, and unpacks each on a second thread while the one before it is
 * being loaded. */
#pragma once

#include "format/reader.h"

struct record_sink {
    /* Gets each record in the file's order, with the id of the thread that wrote it. */
    void (*take)(void *context, const struct record_header *record, uint32_t writer);
    /* Called after each batch, with how much of the file has been read. */
    void (*progress)(void *context, uint64_t position);
    void *context;
};

/* Reads to the end of the file. The sink is called on this thread, and must not use the reader. */
void batches_read(struct reader *reader, struct record_sink sink);
