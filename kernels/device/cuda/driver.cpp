#include "kernels/device/cuda/driver.h"

#include <map>
#include <mutex>

namespace twinrun::kernels::cuda {
namespace {

std::string describe(const Driver& loaded, Driver::Status status) {
    const char* text = nullptr;
    loaded.describe_error(status, &text);
    return text != nullptr ? text : "error " + std::to_string(status);
}

/// Retains the device's context on first use only, because one takes hundreds of MB of GPU memory.
void* context_of(int device) {
    static std::mutex mutex;
    static auto& contexts =
        *new std::map<int, void*>;  // Never freed: threads may run ops while the process exits.
    const std::scoped_lock lock(mutex);
    void*& context = contexts[device];
    if (context == nullptr) {
        int handle = 0;
        check(driver().device(&handle, device), "find a device");
        check(driver().retain_context(&context, handle), "open a device");
    }
    return context;
}

}  // namespace

const Driver& driver() {
    static const Driver& started = *new Driver([] {
        Driver loaded;
        if (const Driver::Status status = loaded.initialise(0); status != 0) {
            throw std::runtime_error(describe(loaded, status));
        }
        return loaded;
    }());
    return started;
}

void check(Driver::Status status, const char* action) {
    if (status != 0) {
        throw std::runtime_error(std::string("CUDA could not ") + action + ": " +
                                 describe(driver(), status) + ".");
    }
}

DeviceScope::DeviceScope(int device) : driver_(&driver()) {
    check(driver().push_context(context_of(device)), "select a device");
}

DeviceScope::~DeviceScope() {
    void* left = nullptr;
    driver_->pop_context(&left);
}

}  // namespace twinrun::kernels::cuda
