/* Reads the ledger out. */
#include "launch/cured_lines.h"

#include <stdio.h>

#include "base/units.h"

static const char *const NOTES[NOTE_COUNT] = {
    [NOTE_OLD_DRIVER] = "The CUDA cures did nothing: they need a driver for CUDA 12.5 or later.",
    [NOTE_SEVERAL_CONTEXTS] = "The CUDA cures stopped in a process that had several contexts or "
                              "devices. They need one process for each GPU.",
    [NOTE_OPENCL_EXTENSION] = "compile-once and reuse-buffers stopped when the program looked up "
                              "an OpenCL extension, whose calls they can't see.",
};

#define ADD_LINE(lines, ...)                                                                       \
    snprintf((lines)->texts[(lines)->count++], sizeof *(lines)->texts, __VA_ARGS__)

static uint64_t for_each_run(uint64_t total, unsigned runs)
{
    return (total + runs - 1) / runs;
}

static void add_help(struct cured_lines *lines, const struct cure_row *row,
                     const struct cure_tally *tally, unsigned runs)
{
    char size[48] = "";
    char saved[64] = "";
    if (tally->bytes)
        snprintf(size, sizeof size, " (%s)", units_bytes(tally->bytes / runs).text);
    if (tally->saved_ns)
        snprintf(saved, sizeof saved, ", which saved about %s",
                 units_time((int64_t)(tally->saved_ns / runs)).text);
    ADD_LINE(lines, "%s: %s %s of %s %s%s%s%s.", row->name, row->verb,
             units_count(for_each_run(tally->helped, runs)).text,
             units_count(for_each_run(tally->seen, runs)).text, row->objects, size, saved,
             tally->stopped ? ", then switched itself off" : "");
}

bool cured_anything(const struct ledger *ledger)
{
    for (enum cure cure = 0; cure < CURE_COUNT; cure++) {
        if (ledger->cures[cure].helped)
            return true;
    }
    return false;
}

static const char *why_nothing_was_cured(const struct ledger *ledger,
                                         const struct cure_choice *choice)
{
    if (ledger->notes[NOTE_SAW_A_DRIVER])
        return "No cure found anything to improve. `unstall run` shows where the time goes.";
    bool for_cuda = cured_wants(choice, CURE_FOR_CUDA);
    bool for_opencl = cured_wants(choice, CURE_FOR_OPENCL);
    if (for_cuda && for_opencl)
        return "The cures saw no CUDA or OpenCL call. Check that the program finds a GPU, and "
               "that nothing on the way clears its environment.";
    if (for_cuda)
        return "The chosen cures are all for CUDA, and they saw no CUDA call.";
    return for_opencl ? "The chosen cures are all for OpenCL, and they saw no OpenCL call."
                      : "No cure was chosen.";
}

struct cured_lines cured_lines(const struct ledger *ledger, const struct cure_choice *choice,
                               unsigned runs)
{
    struct cured_lines lines = {.count = 0};
    for (enum cure cure = 0; cure < CURE_COUNT; cure++) {
        if (ledger->cures[cure].helped)
            add_help(&lines, &CURES[cure], &ledger->cures[cure], runs);
        else if (ledger->cures[cure].stopped)
            ADD_LINE(&lines, "%s: switched itself off, with nothing to gain.", CURES[cure].name);
    }
    bool is_explained = cured_anything(ledger);
    for (enum ledger_note note = 0; note < NOTE_COUNT; note++) {
        if (ledger->notes[note] && NOTES[note]) {
            ADD_LINE(&lines, "%s", NOTES[note]);
            is_explained = true;
        }
    }
    if (!is_explained)
        ADD_LINE(&lines, "%s", why_nothing_was_cured(ledger, choice));
    return lines;
}
