#include "core/private_files/caller.h"

#include <fcntl.h>
#include <unistd.h>

#include <climits>
#include <cstring>
#include <fstream>
#include <iomanip>

namespace twinrun {

Caller::Caller(pid_t thread)
    : thread_(thread), memory_(open(file_in_proc("mem").c_str(), O_RDWR | O_CLOEXEC)) {}

std::optional<std::string> Caller::read_text(long address) const {
    std::string text(PATH_MAX, '\0');
    // It reads less where the memory ends.
    const ssize_t size = pread(memory_.get(), text.data(), text.size(), address);
    if (size <= 0) {
        return std::nullopt;
    }
    text.resize(strnlen(text.data(), size));
    return text;
}

bool Caller::read(long address, std::span<char> bytes) const {
    return pread(memory_.get(), bytes.data(), bytes.size(), address) == std::ssize(bytes);
}

bool Caller::write(long address, std::span<const char> bytes) const {
    return pwrite(memory_.get(), bytes.data(), bytes.size(), address) == std::ssize(bytes);
}

pid_t Caller::process() const {
    return status_field("Tgid:", 10);
}

mode_t Caller::creation_mask() const {
    return status_field("Umask:", 8);
}

std::string Caller::file_in_proc(const char* name) const {
    return "/proc/" + std::to_string(thread_) + "/" + name;
}

int Caller::status_field(const std::string& name, int base) const {
    std::ifstream status(file_in_proc("status"));
    for (std::string word; status >> word && word != name;) {
    }
    int value = 0;
    status >> std::setbase(base) >> value;
    return value;
}

}  // namespace twinrun
