/* Fuzzes the recording reader. Each input is laid out as a folder, as recording_pieces.h says. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zstd.h>

#include "format/folder.h"
#include "load/scratch.h"
#include "pipeline.h"
#include "recording_pieces.h"

enum {
    PROCESS_LIMIT = 8,
    WINDOW = 64,
};

static const char *const FILE_NAMES[PIECE_FILE_COUNT] = {[PIECE_LAUNCH] = FORMAT_LAUNCH_PREFIX "0",
                                                         [PIECE_MACHINE] =
                                                             FORMAT_MACHINE_PREFIX "0",
                                                         [PIECE_STATUS] = FORMAT_STATUS,
                                                         [PIECE_NAMES] = FORMAT_NAMES,
                                                         [PIECE_RECORDS] = FORMAT_RECORDS,
                                                         [PIECE_WATCH] = FORMAT_WATCH,
                                                         [PIECE_SYMBOLS] = FORMAT_SYMBOLS,
                                                         [PIECE_MARKER] = FORMAT_MARKER};

static FILE *open_file(const char *folder, unsigned process, enum piece_file file)
{
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%s", folder);
    if (file >= PIECE_STATUS && file <= PIECE_SYMBOLS) {
        length = snprintf(path, sizeof path, "%s/" FORMAT_PROCESS_PREFIX "%u", folder, process);
        mkdir(path, 0700);
    }
    snprintf(path + length, sizeof path - (size_t)length, "/%s", FILE_NAMES[file]);
    FILE *stream = fopen(path, file == PIECE_MARKER ? "we" : "ae");
    if (!stream)
        abort();
    return stream;
}

static void write_block(FILE *stream, const struct piece *piece, enum block_encoding encoding,
                        const void *bytes, size_t size)
{
    struct block_header header = {.magic = BLOCK_MAGIC,
                                  .encoding = encoding,
                                  .size = (uint32_t)(sizeof header + size),
                                  .used =
                                      encoding == BLOCK_RAW ? piece->size : piece->restored_size,
                                  .thread = piece->thread};
    fwrite(&header, sizeof header, 1, stream);
    fwrite(bytes, size, 1, stream);
}

static void write_piece(FILE *stream, const struct piece *piece, const uint8_t *bytes)
{
    enum piece_form form = piece->form % PIECE_FORM_COUNT;
    if (form == PIECE_AS_STORED) {
        fwrite(bytes, piece->size, 1, stream);
    } else if (form == PIECE_RAW_RECORDS) {
        write_block(stream, piece, BLOCK_RAW, bytes, piece->size);
    } else {
        size_t room = ZSTD_compressBound(piece->size);
        void *packed = malloc(room);
        size_t size = ZSTD_compress(packed, room, bytes, piece->size, 1);
        write_block(stream, piece, BLOCK_PACKED, packed, ZSTD_isError(size) ? 0 : size);
        free(packed);
    }
}

static void lay_out(const char *folder, const uint8_t *content, size_t size)
{
    unsigned process = 0;
    for (size_t at = 0; at + sizeof(struct piece) <= size;) {
        struct piece piece;
        memcpy(&piece, content + at, sizeof piece);
        at += sizeof piece;
        if (piece.size > size - at)
            piece.size = (uint32_t)(size - at);
        enum piece_file file = piece.file % PIECE_FILE_COUNT;
        process += file == PIECE_STATUS && process < PROCESS_LIMIT;
        FILE *stream = open_file(folder, process, file);
        write_piece(stream, &piece, content + at);
        fclose(stream);
        at += record_round(piece.size);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *content, size_t size)
{
    struct scratch scratch = {0};
    char folder[PATH_MAX];
    struct error error;
    if (!scratch_path(&scratch, ".", folder, &error) || !folder_mark(folder))
        abort();
    lay_out(folder, content, size);
    pipeline_run_path(folder);
    scratch_remove(&scratch);
    return 0;
}

/* Gives a field an odd value, or that of a like field nearby, which ties ids and times together. */
static void change_field(uint8_t *content, size_t size, unsigned *seed)
{
    size_t width = rand_r(seed) % 2 ? sizeof(uint32_t) : sizeof(uint64_t);
    size_t at = (size_t)rand_r(seed) % (size / width) * width;
    size_t back = (size_t)(rand_r(seed) % WINDOW + 1) * width;
    int64_t value = 0;
    if (rand_r(seed) % 3 == 0 && back <= at) {
        memcpy(&value, content + at - back, width);
    } else {
        memcpy(&value, content + at, width);
        value = pipeline_odd_number(value, seed);
    }
    memcpy(content + at, &value, width);
}

/* Inserting or erasing a byte shifts every later record, so most changes keep the length. */
size_t LLVMFuzzerCustomMutator(uint8_t *content, size_t size, size_t capacity, unsigned seed)
{
    int choice = rand_r(&seed) % 8;
    if (size <= WINDOW || choice == 0)
        return LLVMFuzzerMutate(content, size, capacity);
    if (choice == 1)
        LLVMFuzzerMutate(content + (size_t)rand_r(&seed) % (size - WINDOW), WINDOW, WINDOW);
    for (int i = 1; i < choice; i++)
        change_field(content, size, &seed);
    return size;
}
