/* Checks host code written with CUDA-style streams and events, without a GPU.
 *
 *     example-cuda          uploads overlap kernels through two staging buffers, which is safe
 *     example-cuda faulty   the host refills a staging buffer while its upload may still be running
 */
#include <makespan/record.h>

#include <stdio.h>
#include <string.h>

/* ---- A stand-in for the runtime */

typedef makespan_engine cudaStream_t;
typedef makespan_object cudaEvent_t;

struct runtime {
    makespan_recorder *recorder;
    makespan_engine host;
};

static void issue(const struct runtime *runtime, makespan_engine engine, const char *name, const void *from,
                  void *to, size_t bytes, makespan_site site)
{
    makespan_region regions[] = {{MAKESPAN_WRITES, (uintptr_t)to, bytes}, {MAKESPAN_READS, (uintptr_t)from, bytes}};
    makespan_record_command(runtime->recorder, engine, &(makespan_command){name, regions, from ? 2 : 1}, site);
}

static void synchronise(const struct runtime *runtime, cudaStream_t stream, makespan_site site)
{
    makespan_record_commit(runtime->recorder, stream, site);
    makespan_record_wait_pending(runtime->recorder, runtime->host, stream, 0, site);
}

/* Macros, so that findings name the program's own lines and variables. */
#define cudaStreamCreate(stream) (*(stream) = makespan_record_engine(runtime->recorder, &(#stream)[1], MAKESPAN_SERIAL))
#define cudaEventCreate(event) (*(event) = makespan_record_object(runtime->recorder, &(#event)[1], MAKESPAN_EVENT, 0))
#define cudaEventRecord(event, stream) makespan_record_signal(runtime->recorder, stream, event, 0, MAKESPAN_HERE)
#define cudaStreamWaitEvent(stream, event) makespan_record_wait(runtime->recorder, stream, event, 0, MAKESPAN_HERE)
#define cudaEventSynchronize(event) cudaStreamWaitEvent(runtime->host, event)
#define cudaStreamSynchronize(stream) synchronise(runtime, stream, MAKESPAN_HERE)
#define cudaMemcpyAsync(to, from, bytes, stream) issue(runtime, stream, "cudaMemcpyAsync", from, to, bytes, MAKESPAN_HERE)
#define launch(kernel, to, from, bytes, stream) issue(runtime, stream, #kernel, from, to, bytes, MAKESPAN_HERE)
#define on_host(work, to, from, bytes) issue(runtime, runtime->host, #work, from, to, bytes, MAKESPAN_HERE)

/* ---- The program */

enum { BATCHES = 5, BATCH_BYTES = 1024 };

struct buffers {
    char staging[2][BATCH_BYTES], device[2][BATCH_BYTES], result[BATCH_BYTES], copy[BATCH_BYTES];
};

static void infer(const struct runtime *runtime, struct buffers *buffers, bool forgets_upload)
{
    cudaStream_t upload, compute;
    cudaEvent_t uploaded[2], consumed[2];
    cudaStreamCreate(&upload);
    cudaStreamCreate(&compute);
    cudaEventCreate(&uploaded[0]);
    cudaEventCreate(&uploaded[1]);
    cudaEventCreate(&consumed[0]);
    cudaEventCreate(&consumed[1]);
    for (int batch = 0; batch < BATCHES; batch++) {
        int slot = batch % 2;
        if (!forgets_upload)
            cudaEventSynchronize(uploaded[slot]);
        on_host(decode, buffers->staging[slot], NULL, BATCH_BYTES);

        cudaStreamWaitEvent(upload, consumed[slot]);
        cudaMemcpyAsync(buffers->device[slot], buffers->staging[slot], BATCH_BYTES, upload);
        cudaEventRecord(uploaded[slot], upload);

        cudaStreamWaitEvent(compute, uploaded[slot]);
        launch(forward, buffers->result, buffers->device[slot], BATCH_BYTES, compute);
        cudaEventRecord(consumed[slot], compute);
    }
    cudaStreamSynchronize(compute);
    on_host(read_result, buffers->copy, buffers->result, BATCH_BYTES);
}

int main(int count, char **arguments)
{
    struct runtime runtime = {makespan_recorder_create("inference")};
    struct buffers buffers = {0};
    makespan_error error;
    runtime.host = makespan_record_engine(runtime.recorder, "host", MAKESPAN_HOST);
    infer(&runtime, &buffers, count > 1 && strcmp(arguments[1], "faulty") == 0);
    makespan_verdict *verdict = makespan_recorder_check(runtime.recorder, NULL, &error);
    bool written = verdict && makespan_verdict_write(verdict, &(makespan_rendering){0}, stdout, &error);
    makespan_status status = written ? makespan_verdict_status(verdict) : error.status;
    if (!written)
        fprintf(stderr, "%s:%d: %s\n", error.file, error.line, error.message);
    makespan_verdict_free(verdict);
    makespan_recorder_free(runtime.recorder);
    return status;
}
