/* What the files of the probes' shared library say to each other. */
#pragma once

#include <errno.h>
#include <pthread.h>

#include "format/writer.h"
#include "probe/probe.h"

static inline void core_restore_errno(const int *saved)
{
    errno = *saved;
}

/* Puts errno back when the enclosing block ends. */
#define KEEP_ERRNO const int kept_errno __attribute__((cleanup(core_restore_errno), unused)) = errno

/* process.c */

struct probe_process {
    _Atomic bool recording;
    _Atomic uint32_t block; /* changes when a block begins or ends; 0 under the launcher */
    struct launch_file *launch;
    struct status_file *status; /* never NULL: a private stand-in until recording starts */
    char folder[PATH_MAX];
    struct block_file records;
    struct block_file names;
};

extern struct probe_process core_process;

/* Guards the names file, and the tables of strings, modules and stacks. It is held across a fork.
 * The dynamic linker's locks come before it: a constructor may make a GPU call. */
extern pthread_mutex_t core_lock;

/* Held for reading around dl_iterate_phdr() and the unwinder, and for writing across a fork. glibc
 * does not release their lock in the child, whose next dlopen() or exception would hang. Never held
 * together with core_lock, except by a fork, which takes this one first. */
extern pthread_rwlock_t core_linker_lock;

/* Counts a record that did not fit in `file`, and keeps the reason. */
void core_note_loss(const struct block_file *file);

/* names.c: all need core_lock. */

uint32_t names_string(const char *text);
void names_write(enum record_type type, const void *record, size_t size);

/* Opens the names file's writer, and writes again what a forked child inherited. */
void names_start(void);

/* environment.c */

/* Records the variables on the documented list. Needs core_lock. */
void environment_record(void);

/* main_start.c */

/* Records when main() began, if the launcher saw that. Needs core_lock. */
void main_start_record(void);

/* modules.c */

/* Records the modules that came or went since the last look. Gives a number that changes whenever
 * one has gone, after which an address may mean something else. Takes core_lock. */
uint32_t modules_refresh(void);

/* Both need core_lock. */
struct record_frame modules_frame(uintptr_t address);
void modules_forget(void);

/* thread.c */

/* In a forked child: lets go of the parent's block and slot. */
void thread_forget(void);

/* always_on.c */

/* Makes the totals, in place of FORMAT_RECORDS. Gives 0 or an errno. Needs core_lock. */
int always_on_start(void);

/* Adds a finished call to the totals. No two living threads have one number below STATUS_SLOTS. */
void always_on_count(uint32_t thread_number, const struct record_call *call);

/* The file of the latest part of the records. Takes core_lock. */
struct block_file *always_on_part(void);

/* Whether a record is worth writing for a thread whose last call was quiet. */
bool always_on_wants(enum record_type type, const void *record);
