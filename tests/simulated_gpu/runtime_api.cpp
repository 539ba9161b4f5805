// libcudart.so.13: the functions of the CUDA runtime that PyTorch calls. CMake adds a stub that
// fails for each of the other functions.

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <cstring>
#include <iostream>
#include <utility>

#include "tests/simulated_gpu/copies.h"
#include "tests/simulated_gpu/memory.h"

using namespace twinrun::simulated;

struct CUevent_st : Event {};
struct CUgraph_st : Graph {};
struct CUgraphExec_st : Graph {};

namespace {

cudaError_t& last_error() {
    thread_local cudaError_t status = cudaSuccess;
    return status;
}

cudaError_t call(const std::function<void()>& body) {
    const cudaError_t status = status_of(body);
    last_error() = status != cudaSuccess ? status : last_error();
    return status;
}

/// Replaces PyTorch's CUDA kernels by simulated ones. cudaGetDeviceCount calls this, because
/// PyTorch counts the devices before its first op, but never while it is still being loaded.
void simulate_pytorchs_ops() {
    if (dlopen("libtorch_cuda.so", RTLD_LAZY | RTLD_NOLOAD) != nullptr &&
        dlopen("libtwinrun_simulated_ops.so", RTLD_NOW) == nullptr) {
        std::cerr << "The simulated GPU was built for another PyTorch: " << dlerror() << '\n';
        std::_Exit(2);
    }
}

cudaError_t query(const Clock& clock) {
    bool is_ready = false;
    const cudaError_t status = call([&] { is_ready = is_done(clock); });
    return status == cudaSuccess && !is_ready ? cudaErrorNotReady : status;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

int twinrun_simulated_refusal(const char* function) {
    return call([&] { refuse(function); });
}

// Each library announces its compiled kernels as it is loaded. None of them can run here.
void** __cudaRegisterFatBinary(void* /*code*/) {
    static void* handle = nullptr;
    return &handle;
}
void __cudaRegisterFatBinaryEnd() {}
void __cudaUnregisterFatBinary() {}
void __cudaRegisterFunction() {}
void __cudaRegisterVar() {}

int __cudaPushCallConfiguration() {
    call([] { refuse("the compiled kernel that this op launches"); });
    return 1;  // The launch is then skipped.
}

cudaError_t cudaGetLastError() {
    return std::exchange(last_error(), cudaSuccess);
}

cudaError_t cudaPeekAtLastError() {
    return last_error();
}

const char* cudaGetErrorString(cudaError_t status) {
    return describe(status);
}

const char* cudaGetErrorName(cudaError_t status) {
    return describe(status);
}

cudaError_t cudaDriverGetVersion(int* version) {
    return call([&] { *version = CUDART_VERSION; });
}

cudaError_t cudaRuntimeGetVersion(int* version) {
    return cudaDriverGetVersion(version);
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function,
                                             unsigned /*version*/, unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult* result) {
    // PyTorch looks up many functions at once, and requires even those that it never calls.
    static int (*const missing)() = [] {
        return twinrun_simulated_refusal("that part of the driver");
    };
    void* const found = dlsym(RTLD_DEFAULT, name);
    *function = found != nullptr ? found : reinterpret_cast<void*>(missing);
    if (result != nullptr) {
        *result = cudaDriverEntryPointSuccess;
    }
    return cudaSuccess;
}

// Devices.

cudaError_t cudaGetDeviceCount(int* count) {
    *count = machine().devices;
    if (*count == 0) {
        return cudaErrorNoDevice;
    }
    simulate_pytorchs_ops();
    return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
    *device = current_device();
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
    return call([&] {
        if (device < 0 || device >= machine().devices) {
            throw Failure{cudaErrorInvalidDevice};
        }
        current_device() = device;
    });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
    *properties = {.totalGlobalMem = Machine::memory_size,
                   .sharedMemPerBlock = 48 << 10,
                   .regsPerBlock = 1 << 16,
                   .warpSize = 32,
                   .maxThreadsPerBlock = 1024,
                   .maxThreadsDim = {1024, 1024, 64},
                   .maxGridSize = {0x7fffffff, 0xffff, 0xffff},
                   .major = machine().architecture / 10,
                   .minor = machine().architecture % 10,
                   .multiProcessorCount = Machine::multiprocessors};
    properties->maxThreadsPerMultiProcessor = 2048;
    properties->regsPerMultiprocessor = 1 << 16;
    properties->sharedMemPerBlockOptin = properties->sharedMemPerMultiprocessor = 227 << 10;
    properties->pciBusID = device;
    machine().device_name().copy(properties->name, sizeof(properties->name) - 1);
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int /*device*/) {
    return call([&] { *value = machine().attribute(which); });
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int /*device*/, int /*peer*/) {
    return call([&] { *can = 0; });
}

cudaError_t cudaDeviceSynchronize() {
    return call(wait_for_device);
}

// Memory.

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
    return call([&] {
        *total = Machine::memory_size;
        *free = *total - bytes_in_use(current_device());
    });
}

cudaError_t cudaMalloc(void** memory, std::size_t size) {
    return call([&] {
        forbid_during_capture();
        *memory = size > 0 ? allocate_on_device(size) : nullptr;
    });
}

cudaError_t cudaHostAlloc(void** memory, std::size_t size, unsigned /*flags*/) {
    return call([&] {
        forbid_during_capture();
        *memory = size > 0 ? allocate_pinned(size) : nullptr;
    });
}

cudaError_t cudaFree(void* memory) {
    return call([&] {
        if (memory == nullptr) {
            return;
        }
        // Freeing waits for all work, so nothing that is queued is left without its memory.
        const int device = current_device();
        for (current_device() = 0; current_device() < machine().devices; ++current_device()) {
            wait_for_device();
        }
        current_device() = device;
        release(memory);
    });
}

cudaError_t cudaFreeHost(void* memory) {
    return cudaFree(memory);
}

cudaError_t cudaHostRegister(void* memory, std::size_t size, unsigned /*flags*/) {
    return call([&] { pin(memory, size); });
}

cudaError_t cudaHostUnregister(void* memory) {
    return call([&] { unpin(memory); });
}

cudaError_t cudaMallocManaged(void** memory, std::size_t size, unsigned /*flags*/) {
    return call([&] { *memory = allocate_managed(size); });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
    return call([&] {
        const auto device = device_of(address);
        const auto on_host = is_pinned(address) ? cudaMemoryTypeHost : cudaMemoryTypeUnregistered;
        *attributes = {device ? cudaMemoryTypeDevice : on_host, device.value_or(0)};
    });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t size, cudaMemcpyKind /*kind*/,
                            cudaStream_t stream) {
    return call([&] { copy(to, from, size, stream_of(stream)); });
}

cudaError_t cudaMemcpyPeerAsync(void* to, int /*to_device*/, const void* from, int /*from_device*/,
                                std::size_t size, cudaStream_t stream) {
    return cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, stream);
}

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t size, cudaMemcpyKind /*kind*/) {
    return call([&] {
        copy(to, from, size, stream_of(nullptr));
        wait_for(stream_of(nullptr));
    });
}

cudaError_t cudaMemsetAsync(void* memory, int value, std::size_t size, cudaStream_t stream) {
    return call([&] { fill(memory, value, size, stream_of(stream)); });
}

// Streams and events.

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
    return call([&] { std::tie(*least, *greatest) = std::pair(0, -5); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
    return call([&] { *stream = create_stream(); });
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int /*priority*/) {
    return cudaStreamCreateWithFlags(stream, flags);
}

cudaError_t cudaStreamGetPriority(cudaStream_t /*stream*/, int* priority) {
    return call([&] { *priority = 0; });
}

cudaError_t cudaStreamDestroy(cudaStream_t /*stream*/) {
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    return call([&] { wait_for(stream_of(stream)); });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
    return query(stream_of(stream).clock);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
    return call([&] { make_wait(stream_of(stream), *event); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
    return call([&] { *event = new CUevent_st; });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
    return cudaEventCreateWithFlags(event, 0);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    return call([&] { delete event; });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned /*flags*/) {
    return call([&] { record(*event, stream_of(stream)); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    return cudaEventRecordWithFlags(event, stream, 0);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    return call([&] { wait_for(*event); });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
    return event->capture ? cudaEventSynchronize(event) : query(event->clock);
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
    return call([&] {
        *milliseconds = std::chrono::duration<float, std::milli>(end->time - start->time).count();
    });
}

// Graphs.

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
    std::swap(*mode, capture_mode());
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
    return call([&] { begin_capture(stream_of(stream), mode); });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
    *graph = nullptr;
    return call([&] { *graph = new CUgraph_st{std::move(*end_capture(stream_of(stream)))}; });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
    return call([&] { *status = capture_status(stream_of(stream)); });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t handle, cudaStreamCaptureStatus* status,
                                     unsigned long long* id, cudaGraph_t* /*graph*/,
                                     const cudaGraphNode_t** /*dependencies*/,
                                     const cudaGraphEdgeData** /*edges*/,
                                     std::size_t* /*dependency_count*/) {
    return call([&] {
        const Stream& stream = stream_of(handle);
        *status = capture_status(stream);
        if (id != nullptr && stream.capture) {
            *id = stream.capture->id;
        }
    });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* /*nodes*/, std::size_t* count) {
    return call([&] { *count = graph->size(); });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long /*flags*/) {
    return call([&] { *executable = new CUgraphExec_st{*graph}; });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
    return call([&] { launch_graph(*executable, stream_of(stream)); });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    return call([&] { delete graph; });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
    return call([&] { delete executable; });
}
}
// NOLINTEND(bugprone-reserved-identifier)
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
