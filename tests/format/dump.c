/* dump RECORDING [stalls]: prints what the loader put in the model, one JSON object a line, so that
 * tests of the recording don't depend on how it is explained. */
#include <inttypes.h>
#include <stdio.h>

#include "load/recording/recording.h"

static const struct model *model;

static void put_text(const char *key, string_id id)
{
    printf(", \"%s\": \"", key);
    for (const char *next = model_text(model, id); *next; next++)
        printf((unsigned char)*next < ' ' || *next == '"' || *next == '\\' ? "\\u%04x" : "%c",
               *next);
    putchar('"');
}

static void put_number(const char *key, int64_t number)
{
    printf(", \"%s\": %" PRId64, key, number);
}

static void begin(const char *kind, struct span span, uint32_t thread)
{
    printf("{\"is\": \"%s\"", kind);
    put_number("start", span.start);
    put_number("ns", span_ns(span));
    if (thread != NONE)
        put_number("thread", model->threads.items[thread].id);
}

static void put_queue(uint32_t queue)
{
    put_number("queue", queue == NONE ? -1 : model->queues.items[queue].id);
    put_number("queue_flags", queue == NONE ? 0 : model->queues.items[queue].flags);
}

static void put_call(const struct call *call)
{
    begin("call", call->span, call->thread);
    put_text("api", call_api(model, call)->name);
    put_text("thread_name", model->threads.items[call->thread].name);
    put_number("process", call_process(model, call));
    put_number("flags", call->flags);
    put_number("bytes", (int64_t)call->bytes);
    put_number("object", (int64_t)call->object);
    put_number("tracer_before_ns", call_tracer_cost(model, call).before_ns);
    put_number("tracer_inside_ns", call_tracer_cost(model, call).inside_ns);
    put_queue(call->queue);
    if (call_site(model, call) != NONE) {
        const struct frame *site = &model->sites.items[call_site(model, call)];
        put_text("function", site->function);
        put_text("file", site->file);
        put_text("module", site->module);
        put_number("line", site->line);
        put_number("offset", (int64_t)site->offset);
    }
    printf(", \"stack\": [");
    const struct stack *stack = call->stack == NONE ? NULL : &model->stacks.items[call->stack];
    for (uint32_t i = 0; stack && i < stack->frame_count; i++) {
        const struct frame *frame = &model->frames.items[stack->first_frame + i];
        printf("%s{\"line\": %u", i ? ", " : "", frame->line);
        put_text("function", frame->function);
        putchar('}');
    }
    puts("]}");
}

static void put_op(const struct op *op)
{
    begin("op", op->span, NONE);
    put_text("name", op->name);
    put_number("kind", op->kind);
    put_number("direction", op->direction);
    put_number("flags", op->flags);
    put_number("bytes", op->kind == OP_KERNEL ? 0 : (int64_t)op->bytes);
    printf(", \"share\": %g", op_device_share(model, op));
    put_number("call", op->call == NONE ? -1 : (int64_t)op->call);
    put_queue(op->queue);
    puts("}");
}

static void put_usage(const struct usage *usage)
{
    begin("usage", usage->span, usage->thread);
    put_text("kernel_stack", usage->kernel_stack);
    put_number("user_ns", usage->user_ns);
    put_number("system_ns", usage->system_ns);
    put_number("run_delay_ns", usage->run_delay_ns);
    put_number("minor_faults", usage->minor_faults);
    put_number("voluntary_switches", usage->voluntary_switches);
    put_number("compaction_stalls", usage->compaction_stalls);
    puts("}");
}

static void put_surroundings(void)
{
    ARRAY_EACH (label, &model->labels) {
        begin("label", label->span, label->thread);
        printf(", \"kind\": %d}\n", label->kind);
    }
    ARRAY_EACH (range, &model->ranges) {
        begin("range", range->span, range->thread);
        put_text("name", range->name);
        puts("}");
    }
    ARRAY_EACH (migration, &model->migrations) {
        begin("migration", migration->span, NONE);
        printf(", \"bytes\": %" PRIu64 ", \"faults\": %" PRIu64 "}\n", migration->bytes,
               migration->faults);
    }
    ARRAY_EACH (timer, &model->timers) {
        printf("{\"is\": \"timer\", \"call\": %d, \"start_call\": %d, \"stop_call\": %d",
               (int32_t)timer->call, (int32_t)timer->start_call, (int32_t)timer->stop_call);
        put_number("ns", timer->ns);
        puts("}");
    }
    ARRAY_EACH (process, &model->processes) {
        printf("{\"is\": \"process\", \"flags\": %u, \"rank\": %d", process->flags, process->rank);
        put_text("host", process->host);
        put_number("main_start", process->main_start);
        puts("}");
    }
    ARRAY_EACH (device, &model->devices) {
        printf("{\"is\": \"device\"");
        put_text("name", device->name);
        puts("}");
    }
    ARRAY_EACH (warning, &model->warnings) {
        printf("{\"is\": \"warning\"");
        put_text("text", *warning);
        puts("}");
    }
    printf("{\"is\": \"run\", \"ns\": %" PRId64 ", \"lost\": %" PRIu64 "}\n", model->wall_ns,
           model->lost_records);
}

int main(int argc, char **argv)
{
    struct model *loaded = model_create();
    struct error error = {"usage: dump RECORDING [stalls]"};
    if (argc < 2 || !load_recording(loaded, argv[1], NULL, &error)) {
        fprintf(stderr, "dump: %s\n", error.message);
        model_free(loaded);
        return 2;
    }
    model_finish(loaded);
    /* The stalls of --always-on have a model of their own, with the calls before each. */
    model = argc > 2 && loaded->whole_run ? loaded->whole_run->stalls : loaded;
    ARRAY_EACH (call, &model->calls)
        put_call(call);
    ARRAY_EACH (op, &model->ops)
        put_op(op);
    ARRAY_EACH (usage, &model->usages)
        put_usage(usage);
    put_surroundings();
    model_free(loaded);
    return 0;
}
