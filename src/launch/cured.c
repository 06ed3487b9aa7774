/* One run of `unstall fix`, from the environment to the closing lines. */
#include "launch/cured.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "interposer/loading.h"
#include "launch/child.h"
#include "launch/cured_lines.h"
#include "launch/environment.h"
#include "launch/interposer.h"
#include "launch/message.h"

bool cured_wants(const struct cure_choice *choice, enum cure_api api)
{
    for (enum cure cure = 0; cure < CURE_COUNT; cure++) {
        if (choice->is_on[cure] && CURES[cure].api == api)
            return true;
    }
    return false;
}

static void name_cures(const struct cure_choice *choice)
{
    char list[CURE_COUNT * 32] = "";
    for (enum cure cure = 0; cure < CURE_COUNT; cure++) {
        size_t used = strlen(list);
        if (choice->is_on[cure])
            snprintf(list + used, sizeof list - used, "%s%s", used ? "," : "", CURES[cure].name);
    }
    setenv(VARIABLE_CURES, list, 1);
}

/* The driver is loaded before main(), so that the cure can start it. */
static void prepare_warm_start(pid_t parent)
{
    char number[24];
    snprintf(number, sizeof number, "%d", (int)parent);
    setenv(VARIABLE_PARENT, number, 1);
    environment_prepend("LD_PRELOAD", DRIVER_NAME);
}

void cured_prepare(const struct cure_choice *choice, const char *program, pid_t parent)
{
    char folder[PATH_MAX];
    char path[PATH_MAX + sizeof OPENCL_CURES_FILE];
    struct error error;
    if (!environment_find_probes(folder, &error)) {
        message("%s\n  Running %s without cures.", error.message, program);
        return;
    }
    if (strchr(folder, ':')) {
        message("the cures can't get in, since unstall's own path has a colon in it (%s). Install "
                "it under another path.",
                folder);
        return;
    }
    name_cures(choice);
    snprintf(path, sizeof path, "%s/" CUDA_CURES_FILE, folder);
    if (cured_wants(choice, CURE_FOR_CUDA) && interposer_prepare_cures(path, program) &&
        choice->is_on[CURE_WARM_START])
        prepare_warm_start(parent);
    snprintf(path, sizeof path, "%s/" OPENCL_CURES_FILE, folder);
    if (cured_wants(choice, CURE_FOR_OPENCL) && access(path, R_OK) == 0)
        launch_prepare_opencl(folder, program);
}

struct ledger_file ledger_file_create(void)
{
    struct ledger_file file = {0};
    if (asprintf(&file.path, "%s/unstall-ledger-XXXXXX", environment_scratch_folder()) < 0)
        memory_exhausted();
    int descriptor = mkostemp(file.path, O_CLOEXEC);
    if (descriptor < 0)
        return file;
    /* On a full disk, a file with holes would kill the program that wrote to it. */
    errno = posix_fallocate(descriptor, 0, sizeof *file.ledger);
    void *shared =
        errno ? MAP_FAILED
              : mmap(NULL, sizeof *file.ledger, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    close(descriptor);
    if (shared == MAP_FAILED) {
        unlink(file.path);
        return file;
    }
    file.ledger = shared;
    setenv(VARIABLE_LEDGER, file.path, 1);
    return file;
}

void ledger_file_remove(struct ledger_file *file)
{
    if (file->ledger) {
        munmap(file->ledger, sizeof *file->ledger);
        unlink(file->path);
    }
    free(file->path);
}

static void say_closing_lines(const struct ledger *ledger, const struct cure_choice *choice)
{
    struct cured_lines lines = cured_lines(ledger, choice, 1);
    for (unsigned i = 0; i < lines.count; i++)
        message("%s", lines.texts[i]);
}

int cured_run(const struct cure_choice *choice, char *const *arguments)
{
    struct child child;
    int wait_status;
    child_prepare(&child);
    cured_prepare(choice, arguments[0], getpid());
    struct ledger_file file = ledger_file_create();
    if (!file.ledger)
        message("can't write in %s, so what the cures do is not counted. Set TMPDIR.",
                environment_scratch_folder());
    if (child_run_to_end(&child, arguments, &wait_status) && file.ledger)
        say_closing_lines(file.ledger, choice);
    ledger_file_remove(&file);
    child_release(&child);
    return wait_status;
}

int cured_run_quietly(const struct cure_choice *choice, char *const *arguments)
{
    cured_prepare(choice, arguments[0], getppid());
    execvp(arguments[0], arguments);
    return child_say_not_started(arguments[0], errno);
}
