#include "kernels/device/cuda/kernel_cache.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>

#include "kernels/device/cuda/compiler.h"

namespace twinrun::kernels::cuda {
namespace {

namespace fs = std::filesystem;

std::string digest(const std::string& bytes) {
    return std::to_string(std::hash<std::string>()(bytes));
}

/// Returns an empty path if neither XDG_CACHE_HOME nor HOME is set.
fs::path cache_folder() {
    for (const auto& [variable, within] :
         {std::pair("XDG_CACHE_HOME", "twinrun/kernels"), {"HOME", ".cache/twinrun/kernels"}}) {
        if (const char* const folder = std::getenv(variable); folder != nullptr && *folder != 0) {
            return fs::path(folder) / within;
        }
    }
    return {};
}

/// A file starts with a line that holds the digest of the rest, because damaged code can crash the
/// driver. Empty if the file is missing or damaged.
std::string read_code(const fs::path& path) {
    std::ifstream file(path, std::ios::binary);
    std::string expected;
    std::getline(file, expected);
    std::ostringstream code;
    code << file.rdbuf();
    return digest(code.str()) == expected ? code.str() : "";
}

/// A failure is no error: the kernel is then compiled again in the next process.
void write_code(const fs::path& path, const std::string& code) {
    std::error_code ignored;
    fs::create_directories(path.parent_path(), ignored);
    // Write to a unique name and then rename, since runs and ranks compile concurrently.
    const fs::path draft = path.string() + "." + std::to_string(std::random_device()());
    std::ofstream(draft, std::ios::binary) << digest(code) << '\n' << code;
    fs::rename(draft, path, ignored);
}

}  // namespace

std::string cached_code(KernelType kernel, int architecture) {
    const fs::path folder = cache_folder();
    const fs::path path = folder / digest(describe_compilation(kernel, architecture));
    std::string code = folder.empty() ? "" : read_code(path);
    if (code.empty()) {
        const CompiledKernel compiled = compile(kernel, architecture);
        code = compiled.machine_code.empty() ? compiled.ptx : compiled.machine_code;
        if (!folder.empty()) {
            write_code(path, code);
        }
    }
    return code;
}

}  // namespace twinrun::kernels::cuda
