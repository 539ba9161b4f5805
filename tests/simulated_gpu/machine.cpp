#include "tests/simulated_gpu/machine.h"

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <sstream>

namespace twinrun::simulated {
namespace {

std::string variable(const char* name, const std::string& otherwise) {
    const char* const value = std::getenv(name);
    return value != nullptr ? value : otherwise;
}

/// As CUDA does, it reads the list up to the first entry that is no device.
int count_visible_devices() {
    std::istringstream list(variable("CUDA_VISIBLE_DEVICES", "0,1"));
    int count = 0;
    for (std::string entry; std::getline(list, entry, ',') && (entry == "0" || entry == "1");) {
        ++count;
    }
    return std::min(count, 2);
}

}  // namespace

Machine::Machine()
    : devices(count_visible_devices()),
      architecture(std::stoi(variable("TWINRUN_SIMULATED_ARCHITECTURE", "90"))),
      seed(std::stoull(variable("TWINRUN_SIMULATED_SEED", std::to_string(std::random_device()())))),
      chance(seed),
      planted_fault(variable("TWINRUN_SIMULATED_FAULT", "")) {}

std::string Machine::device_name() const {
    return "Simulated GPU (sm_" + std::to_string(architecture) + ")";
}

int Machine::attribute(int which) const {
    switch (which) {
        case cudaDevAttrComputeCapabilityMajor:
            return architecture / 10;
        case cudaDevAttrComputeCapabilityMinor:
            return architecture % 10;
        case cudaDevAttrMultiProcessorCount:
            return multiprocessors;
        case cudaDevAttrWarpSize:
            return 32;
        case cudaDevAttrMaxSharedMemoryPerBlockOptin:
            return 227 << 10;
        default:
            return 0;
    }
}

Machine& machine() {
    static Machine& only = *new Machine;  // Never destroyed: PyTorch calls CUDA while it exits.
    return only;
}

int& current_device() {
    thread_local int device = 0;
    return device;
}

cudaError_t status_of(const std::function<void()>& body) try {
    const std::scoped_lock lock(machine().mutex);
    body();
    return cudaSuccess;
} catch (const Failure& failure) {
    return failure.status;
}

const char* describe(cudaError_t status) {
    switch (status) {
        case cudaSuccess:
            return "no error";
        case cudaErrorMemoryAllocation:
            return "out of memory";
        case cudaErrorNoDevice:
            return "no CUDA-capable device is detected";
        case cudaErrorInvalidDevice:
            return "invalid device ordinal";
        case cudaErrorInvalidResourceHandle:
            return "invalid resource handle";
        case cudaErrorNotReady:
            return "device not ready";
        case cudaErrorAssert:
            return "device-side assert triggered";
        case cudaErrorNotSupported:
            return "operation not supported by the simulated GPU";
        case cudaErrorStreamCaptureUnsupported:
            return "operation not permitted when stream is capturing";
        case cudaErrorStreamCaptureInvalidated:
            return "operation failed due to a previous error during capture";
        case cudaErrorStreamCaptureUnjoined:
            return "capturing stream has unjoined work";
        case cudaErrorStreamCaptureIsolation:
            return "dependency created on uncaptured work in another stream";
        case cudaErrorCapturedEvent:
            return "operation not permitted on an event last recorded in a capturing stream";
        default:
            return "invalid argument";
    }
}

void refuse(const std::string& what) {
    std::cerr << "The simulated GPU does not have " << what << ".\n";
    throw Failure{cudaErrorNotSupported};
}

}  // namespace twinrun::simulated

/// Gives the program under test the counts as JSON. The text lasts until the thread's next call.
extern "C" const char* twinrun_simulated_counts() {
    using namespace twinrun::simulated;
    const std::scoped_lock lock(machine().mutex);
    const Counts& counts = machine().counts;
    thread_local std::string text;
    text.clear();
    for (const auto& [name, count] : {std::pair("own_launches", counts.own_launches),
                                      {"pytorch_ops", counts.pytorch_ops},
                                      {"bytes_written", counts.bytes_written},
                                      {"uploads", counts.uploads},
                                      {"other_copies", counts.other_copies},
                                      {"waits", counts.waits},
                                      {"bytes_loaded", counts.bytes_loaded},
                                      {"bytes_in_vectors", counts.bytes_in_vectors},
                                      {"bytes_coalesced", counts.bytes_coalesced}}) {
        text.append(text.empty() ? "{\"" : ", \"")
            .append(name)
            .append("\": ")
            .append(std::to_string(count));
    }
    return text.append("}").c_str();
}
