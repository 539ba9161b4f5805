#include "kernels/device/cuda/compiler.h"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <memory>

#include "kernels/device/cuda/shared_library.h"

namespace twinrun::kernels::cuda {
namespace {

struct Nvrtc {
    using Status = int;
    using SizeGetter = Status (*)(void*, std::size_t*);
    using TextGetter = Status (*)(void*, char*);

    SharedLibrary library;

    Status (*version)(int*, int*) = library["nvrtcVersion"];
    Status (*count_architectures)(int*) = library["nvrtcGetNumSupportedArchs"];
    Status (*list_architectures)(int*) = library["nvrtcGetSupportedArchs"];
    Status (*create)(void**, const char*, const char*, int, const char* const*,
                     const char* const*) = library["nvrtcCreateProgram"];
    Status (*destroy)(void**) = library["nvrtcDestroyProgram"];
    Status (*compile)(void*, int, const char* const*) = library["nvrtcCompileProgram"];
    SizeGetter log_size = library["nvrtcGetProgramLogSize"];
    TextGetter log = library["nvrtcGetProgramLog"];
    SizeGetter ptx_size = library["nvrtcGetPTXSize"];
    TextGetter ptx = library["nvrtcGetPTX"];
    SizeGetter cubin_size = library["nvrtcGetCUBINSize"];
    TextGetter cubin = library["nvrtcGetCUBIN"];

    [[nodiscard]] std::string release() const {
        int major = 0;
        int minor = 0;
        version(&major, &minor);
        return std::to_string(major) + "." + std::to_string(minor);
    }
};

const Nvrtc*& nvrtc() {
    static const Nvrtc* loaded = nullptr;
    return loaded;
}

/// The newest architecture that NVRTC knows and the GPU can run, or 0.
int nearest_architecture(int architecture) {
    int count = 0;
    nvrtc()->count_architectures(&count);
    std::vector<int> known(count);
    nvrtc()->list_architectures(known.data());
    std::erase_if(known, [&](int other) { return other > architecture; });
    return known.empty() ? 0 : std::ranges::max(known);
}

std::array<std::string, 4> options_for(int architecture) {
    const int nearest = nearest_architecture(architecture);
    return {"--std=c++20",
            // Functions need no __device__, so the headers stay plain C++.
            "--device-as-default-execution-space",
            // A fused multiply-add rounds once instead of twice, and the CPU's kernels do not fuse.
            "--fmad=false",
            (nearest == architecture ? "--gpu-architecture=sm_" : "--gpu-architecture=compute_") +
                std::to_string(nearest)};
}

std::string source_of(KernelType kernel) {
    const std::unique_ptr<char, void (*)(void*)> type(
        abi::__cxa_demangle(kernel.type->name(), nullptr, nullptr, nullptr), std::free);
    return "#include \"kernels/device/cuda/kernels.cuh\"\n"
           "using Kernel = " +
           std::string(type.get()) +
           ";\n"
           "static_assert(sizeof(Kernel) == " +
           std::to_string(kernel.size) +
           ");\n"
           "TWINRUN_DEFINE_ENTRY(" +
           kernel.entry_name() + ", Kernel)\n";
}

/// NVRTC has no standard library, so each standard header is mapped to standard_library.cuh.
std::vector<SourceFile> headers() {
    std::vector<SourceFile> all(gpu_sources().begin(), gpu_sources().end());
    for (const char* name : {"array", "cmath", "cstddef", "cstdint", "cstring", "type_traits"}) {
        all.push_back({name, "#include \"kernels/device/cuda/standard_library.cuh\"\n"});
    }
    return all;
}

std::string text_of(void* program, Nvrtc::SizeGetter get_size, Nvrtc::TextGetter get_text) {
    std::size_t size = 0;
    get_size(program, &size);
    std::string text(size, '\0');
    get_text(program, text.data());
    return text;
}

}  // namespace

void load_compiler(const std::string& library) {
    nvrtc() = new Nvrtc{{library, "this PyTorch has no NVRTC to compile twinrun's kernels with"}};
    // NVRTC opens its built-ins library without a path. In a wheel, that fails unless preloaded.
    Dl_info own{};
    dladdr(reinterpret_cast<void*>(nvrtc()->version), &own);
    const auto builtins = std::filesystem::path(own.dli_fname)
                              .replace_filename("libnvrtc-builtins.so." + nvrtc()->release());
    dlopen(builtins.c_str(), RTLD_LAZY);
}

bool can_compile_for(int architecture) {
    constexpr int oldest_with_atomics_of_every_width = 70;
    return nearest_architecture(architecture) >= oldest_with_atomics_of_every_width;
}

std::string describe_compilation(KernelType kernel, int architecture) {
    std::string text = nvrtc()->release() + source_of(kernel);
    for (const std::string& option : options_for(architecture)) {
        text += option;
    }
    for (const SourceFile& header : headers()) {
        text += header.text;
    }
    return text;
}

CompiledKernel compile(KernelType kernel, int architecture) {
    std::vector<const char*> names;
    std::vector<const char*> texts;
    for (const SourceFile& header : headers()) {
        names.push_back(header.name);
        texts.push_back(header.text);
    }
    void* program = nullptr;
    nvrtc()->create(&program, source_of(kernel).c_str(), "twinrun.cu",
                    static_cast<int>(names.size()), texts.data(), names.data());
    const std::unique_ptr<void*, Nvrtc::Status (*)(void**)> owner(&program, nvrtc()->destroy);

    const auto options = options_for(architecture);
    std::array<const char*, options.size()> words{};
    std::ranges::transform(options, words.begin(), &std::string::c_str);
    if (nvrtc()->compile(program, words.size(), words.data()) != 0) {
        throw std::runtime_error("NVRTC " + nvrtc()->release() +
                                 " could not compile one of twinrun's kernels: " +
                                 text_of(program, nvrtc()->log_size, nvrtc()->log));
    }
    return {text_of(program, nvrtc()->ptx_size, nvrtc()->ptx),
            text_of(program, nvrtc()->cubin_size, nvrtc()->cubin)};
}

}  // namespace twinrun::kernels::cuda
