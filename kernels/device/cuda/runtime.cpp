#include "kernels/device/cuda/runtime.h"

#include <array>
#include <filesystem>
#include <map>
#include <mutex>
#include <typeindex>

#include "kernels/device/cuda/driver.h"
#include "kernels/device/cuda/kernel_cache.h"

namespace twinrun::kernels::cuda {
namespace {

Gpu describe_gpu(int number) {
    int device = 0;
    check(driver().device(&device, number), "find a device");
    const auto attribute = [device](int which) {
        int value = 0;
        check(driver().attribute(&value, which, device), "describe a device");
        return value;
    };
    std::array<char, 256> name{};
    check(driver().name(name.data(), name.size() - 1, device), "name a device");
    return {name.data(),
            10 * attribute(Driver::capability_major) + attribute(Driver::capability_minor),
            attribute(Driver::multiprocessor_count)};
}

std::string describe_driver() {
    int version = 0;
    check(driver().version(&version), "tell its version");
    // The driver's own release shows only in its file's name, as in libcuda.so.580.65.06.
    Dl_info library{};
    dladdr(reinterpret_cast<void*>(driver().version), &library);
    const std::string file = std::filesystem::weakly_canonical(library.dli_fname).filename();
    return file + ", for CUDA " + std::to_string(version / 1000) + "." +
           std::to_string(version % 1000 / 10);
}

/// Loads the kernel on first use. The caller must hold a DeviceScope for `device`.
void* function_of(int device, KernelType kernel) {
    static std::mutex mutex;
    static auto& functions = *new std::map<std::pair<int, std::type_index>, void*>;
    const std::scoped_lock lock(mutex);
    void*& function = functions[{device, *kernel.type}];
    if (function == nullptr) {
        const std::string code = cached_code(kernel, find_devices().gpus.at(device).architecture);
        const RelaxedCapture relaxed;
        void* module = nullptr;
        check(driver().load_module(&module, code.c_str()), "load one of twinrun's kernels");
        check(driver().find_function(&function, module, kernel.entry_name().c_str()),
              "find one of twinrun's kernels");
    }
    return function;
}

}  // namespace

const Devices& find_devices() {
    static const Devices& found = *new Devices([]() -> Devices {
        try {
            int count = 0;
            check(driver().count_devices(&count), "count its devices");
            Devices devices{.driver = describe_driver(),
                            .why_none = count == 0 ? "the driver sees no GPU" : ""};
            for (int number = 0; number < count; ++number) {
                devices.gpus.push_back(describe_gpu(number));
            }
            return devices;
        } catch (const std::runtime_error& error) {
            return {.why_none = error.what()};
        }
    }());
    return found;
}

bool is_capturing(const Executor& executor) {
    if (executor.cuda_stream == nullptr) {
        return false;  // The default stream cannot be captured.
    }
    const DeviceScope scope(executor.cuda_device);
    int status = 0;
    check(driver().capture_status(executor.cuda_stream, &status), "tell whether it is capturing");
    return status != 0;
}

void upload(const Executor& executor, void* device, std::span<const std::byte> bytes) {
    // The driver copies pageable memory to a staging buffer before it returns.
    const DeviceScope scope(executor.cuda_device);
    check(driver().upload(device, bytes.data(), bytes.size(), executor.cuda_stream),
          "copy to the device");
}

std::shared_ptr<void> lasting_memory(int device, std::size_t size) {
    // Freeing would wait for the whole GPU, and break a capture, so blocks are kept for reuse.
    static std::mutex mutex;
    static auto& unused = *new std::multimap<std::pair<int, std::size_t>, void*>;
    const std::scoped_lock lock(mutex);
    void* memory = nullptr;
    if (const auto block = unused.extract({device, size})) {
        memory = block.mapped();
    } else {
        const DeviceScope scope(device);
        const RelaxedCapture relaxed;
        check(driver().allocate(&memory, size), "allocate memory");
    }
    return {memory, [device, size](void* freed) {
                const std::scoped_lock again(mutex);
                unused.emplace(std::pair(device, size), freed);
            }};
}

void upload_outside_capture(int device, void* memory, std::span<const std::byte> bytes) {
    const DeviceScope scope(device);
    const RelaxedCapture relaxed;
    Executor uploader{.cuda_device = device};
    check(driver().create_stream(&uploader.cuda_stream, Driver::non_blocking_stream),
          "make a stream");
    upload(uploader, memory, bytes);
    synchronize(uploader);
    check(driver().destroy_stream(uploader.cuda_stream), "end a stream");
}

bool can_reach(int device, const void* on_host) {
    const DeviceScope scope(device);
    const void* on_device = nullptr;
    return driver().pointer_attribute(static_cast<void*>(&on_device), Driver::pointer_on_device,
                                      on_host) == 0 &&
           on_device == on_host;
}

void download(const Executor& executor, void* pinned, const void* device, std::size_t size) {
    const DeviceScope scope(executor.cuda_device);
    check(driver().download(pinned, device, size, executor.cuda_stream), "copy from the device");
}

void fill_with_zeros(const Executor& executor, void* device, std::size_t size) {
    const DeviceScope scope(executor.cuda_device);
    check(driver().fill(device, 0, size, executor.cuda_stream), "clear memory");
}

void synchronize(const Executor& executor) {
    const DeviceScope scope(executor.cuda_device);
    check(driver().synchronize(executor.cuda_stream), "finish its work");
}

void launch(const Executor& executor, KernelType kernel, const void* argument, std::int64_t blocks,
            int threads) {
    const DeviceScope scope(executor.cuda_device);
    void* arguments = const_cast<void*>(argument);
    check(driver().launch(function_of(executor.cuda_device, kernel), static_cast<unsigned>(blocks),
                          1, 1, threads, 1, 1, 0, executor.cuda_stream, &arguments, nullptr),
          "launch one of twinrun's kernels");
}

}  // namespace twinrun::kernels::cuda
