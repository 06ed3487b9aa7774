/* Makes this process's folder in the recording, and keeps its status. */
#include "probe/core.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "format/host.h"
#include "probe/block.h"
#include "probe/os.h"
#include "probe/python.h"
#include "probe/stack.h"
#include "system/process.h"

/* Pids repeat across hosts, containers and calls of exec. */
static const unsigned FOLDER_ATTEMPTS = 100000;

static struct status_file private_status;
static bool start_tried;
static void *life_lock;

struct probe_process core_process = {.status = &private_status};
pthread_mutex_t core_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_rwlock_t core_linker_lock = PTHREAD_RWLOCK_INITIALIZER;

static struct launch_file *map_launch(const char *path)
{
    struct launch_file *launch = file_map_start(path, sizeof *launch);
    if (!launch)
        return NULL;
    if (launch->magic == LAUNCH_MAGIC && launch->version == FORMAT_VERSION)
        return launch;
    file_unmap(launch, sizeof *launch);
    return NULL;
}

static int make_folder(const char *launch_path, char folder[PATH_MAX])
{
    const char *slash = strrchr(launch_path, '/');
    if (!slash)
        return ENOENT;
    int length = snprintf(folder, PATH_MAX, "%.*s/%s%d", (int)(slash - launch_path), launch_path,
                          FORMAT_PROCESS_PREFIX, (int)getpid());
    if (length > PATH_MAX - NAME_SIZE)
        return ENAMETOOLONG;
    for (unsigned attempt = 2; !folder_make(folder); attempt++) {
        if (errno != EEXIST || attempt > FOLDER_ATTEMPTS)
            return errno;
        snprintf(folder + length, NAME_SIZE, "-%u", attempt);
    }
    return 0;
}

static int make_status(const char *folder)
{
    static struct block_file file;
    void *mapping = NULL;
    int failure = block_file_create(&file, folder, FORMAT_STATUS);
    if (!failure)
        failure = file_map_reserved(file.path, 0, sizeof(struct status_file), &mapping);
    if (failure)
        return failure;
    /* It tells readers that the process is alive. */
    life_lock = file_lock_for_life(file.path);
    struct status_file *status = mapping;
    status->version = FORMAT_VERSION;
    status->flags = core_process.status->flags;
    status->process_flags = core_process.status->process_flags;
    status->launch = core_process.launch->id;
    status->anchor = host_clock_anchor();
    status->pid = getpid();
    status->parent = process_parent();
    struct host_job job = host_job();
    status->rank = job.rank;
    status->job_size = job.size;
    status->job = job.hash;
    process_host_name(status->host, sizeof status->host);
    snprintf(status->name, sizeof status->name, "%s", process_name());
    atomic_store_explicit(&status->magic, STATUS_MAGIC, memory_order_release);
    core_process.status = status;
    return 0;
}

static int make_files(const char *launch_path)
{
    char *folder = core_process.folder;
    int failure = make_folder(launch_path, folder);
    if (!failure)
        failure = block_file_create(&core_process.names, folder, FORMAT_NAMES);
    if (!failure && core_process.launch->window.part)
        failure = always_on_start();
    else if (!failure)
        failure = block_file_create(&core_process.records, folder, FORMAT_RECORDS);
    core_process.records.budget = core_process.launch;
    return failure ? failure : make_status(folder);
}

static void start_recording(void)
{
    /* A forked child may have cleared its environment. */
    static char launch_path[PATH_MAX];
    if (!core_process.launch) {
        const char *path = secure_getenv(VARIABLE_LAUNCH);
        snprintf(launch_path, sizeof launch_path, "%s", path ? path : "");
        core_process.launch = map_launch(launch_path);
    }
    if (!core_process.launch)
        return;
    int failure = make_files(launch_path);
    if (failure) {
        core_process.launch->unrecorded_errno = failure;
        core_process.launch->unrecorded++;
        return;
    }
    names_start();
    core_process.recording = true;
    environment_record();
    main_start_record();
}

bool probe_start(uint32_t family)
{
    if (!core_process.recording) {
        KEEP_ERRNO;
        stack_prepare();
        pthread_mutex_lock(&core_lock);
        if (!start_tried)
            start_recording();
        start_tried = true;
        pthread_mutex_unlock(&core_lock);
    }
    if ((core_process.status->flags & family) != family)
        core_process.status->flags |= family;
    return core_process.recording;
}

const struct launch_file *probe_launch(void)
{
    return core_process.launch;
}

/* A call that is open may still point into a mapping, so zeroes take its place. */
static void leave_recording(void)
{
    struct status_file *status = core_process.status;
    core_process.recording = false;
    if (status != &private_status && !os_make_private(status, sizeof *status))
        core_process.status = &private_status;
    stack_forget();
    python_forget();
    modules_forget();
}

int probe_block_prepare(const char *launch_path)
{
    stack_prepare();
    errno = EPROTO; /* if the file is there, and is of another format */
    struct launch_file *launch = map_launch(launch_path);
    if (!launch)
        return errno;
    pthread_mutex_lock(&core_lock);
    start_tried = true;
    core_process.launch = launch;
    core_process.status->flags = core_process.status->process_flags = 0;
    int failure = make_files(launch_path);
    if (!failure) {
        /* No other rank is expected in this recording. */
        core_process.status->job_size = 0;
        names_start();
        core_process.block++;
        core_process.recording = true;
        environment_record();
    }
    pthread_mutex_unlock(&core_lock);
    return failure;
}

void probe_block_open(void)
{
    core_process.launch->from = clock_now();
}

void probe_block_close(void)
{
    core_process.launch->until = clock_now();
}

void probe_block_release(void)
{
    pthread_mutex_lock(&core_lock);
    /* A thread that finds its block unchanged can trust what it has read of its call. */
    core_process.recording = false;
    core_process.block++;
    leave_recording();
    block_file_close(&core_process.records);
    block_file_close(&core_process.names);
    os_make_private(core_process.launch, sizeof *core_process.launch);
    file_unlock(life_lock);
    life_lock = NULL;
    pthread_mutex_unlock(&core_lock);
}

static void before_fork(void)
{
    pthread_rwlock_wrlock(&core_linker_lock);
    pthread_mutex_lock(&core_lock);
}

static void after_fork_in_parent(void)
{
    pthread_mutex_unlock(&core_lock);
    pthread_rwlock_unlock(&core_linker_lock);
}

/* The child keeps OpenCL, which may still work, and not CUDA, which never does. */
static void after_fork_in_child(void)
{
    uint32_t flags = core_process.status->flags & STATUS_OPENCL;
    leave_recording();
    core_process.status->flags = flags;
    /* A block is of one process. */
    start_tried = core_process.block != 0;
    thread_forget();
    /* Its owner was a thread of the parent. */
    pthread_rwlock_init(&core_linker_lock, NULL);
    pthread_mutex_unlock(&core_lock);
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

void probe_count_lost(uint64_t records)
{
    if (records && atomic_fetch_add(&core_process.status->lost_records, records) == 0)
        core_process.status->lost_since = clock_now();
}

void core_note_loss(const struct block_file *file)
{
    int failure = file->failure;
    probe_count_lost(1);
    if (failure == WRITER_OVER_BUDGET) {
        probe_set_flags(STATUS_SIZE_LIMIT, 0);
    } else if (failure) {
        core_process.status->write_errno = failure;
        probe_set_flags(STATUS_WRITE_FAILED, 0);
    }
}

void probe_set_flags(uint32_t status, uint32_t process)
{
    core_process.status->flags |= status;
    core_process.status->process_flags |= process;
}

void probe_offer_help(void (*wake)(void))
{
    core_process.records.wake_helper = wake;
}

void probe_prepare_block(void)
{
    KEEP_ERRNO;
    if (!core_process.launch->window.part)
        block_file_prepare(&core_process.records);
}

void probe_note_flush(int64_t time)
{
    core_process.status->device_flush = time;
}

void probe_warn(const char *format, ...)
{
    KEEP_ERRNO;
    char text[REASON_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    struct record_text warning = {.text = probe_string(text)};
    probe_define(RECORD_WARNING, &warning, sizeof warning);
}

void probe_give_up(const char *format, ...)
{
    KEEP_ERRNO;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(core_process.status->reason, sizeof core_process.status->reason, format, arguments);
    va_end(arguments);
}
