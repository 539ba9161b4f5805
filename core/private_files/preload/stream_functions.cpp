// The C library's functions that open streams and temporary files. Inside that library they do not
// call `open` by its name, so replacing `open` does not reach them.

#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <span>

#include "core/private_files/preload/interposing.h"

namespace twinrun::files {
namespace {

int open_as_stream(const char* path, std::string_view mode) {
    mode = mode.substr(0, mode.find(','));
    const auto has = [mode](char letter) { return mode.find(letter) != std::string_view::npos; };
    if (mode.find_first_of("rwa") != 0) {
        return static_cast<int>(to_c_result(-EINVAL));
    }
    const int access = mode[0] == 'r' ? O_RDONLY : O_WRONLY;
    const int flags = (has('+') ? O_RDWR : access) | (mode[0] == 'w' ? O_CREAT | O_TRUNC : 0) |
                      (mode[0] == 'a' ? O_CREAT | O_APPEND : 0) | (has('x') ? O_EXCL : 0) |
                      (has('e') ? O_CLOEXEC : 0);
    const int file = call_in_view(SYS_openat, AT_FDCWD, path, flags, DEFFILEMODE);
    if (file >= 0 && mode[0] == 'a' && !has('+')) {
        real_call(SYS_lseek, file, 0, SEEK_END);
    }
    return file;
}

/// Replaces the "XXXXXX" in the name until `make` finds that name free, and returns its result.
int make_temporary(char* name, int suffix_size, const auto& make) {
    constexpr std::string_view placeholder = "XXXXXX";
    constexpr std::string_view letters =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    const long end = static_cast<long>(std::strlen(name)) - suffix_size;
    if (suffix_size < 0 || end < 0 || !std::string_view(name, end).ends_with(placeholder)) {
        return static_cast<int>(to_c_result(-EINVAL));
    }
    const std::span random(name + end - placeholder.size(), placeholder.size());
    for (int attempts = 1;; ++attempts) {
        real_call(SYS_getrandom, random.data(), random.size(), 0);
        for (char& letter : random) {
            letter = letters[static_cast<unsigned char>(letter) % letters.size()];
        }
        if (const int result = make(); result >= 0 || errno != EEXIST || attempts == TMP_MAX) {
            return result;
        }
    }
}

}  // namespace

TWINRUN_REPLACE(FILE*, fopen, (const char* path, const char* mode)) {
    const int file = open_as_stream(path, mode);
    FILE* const stream = file < 0 ? nullptr : fdopen(file, mode);
    if (file >= 0 && stream == nullptr) {
        real_call(SYS_close, file);
    }
    return stream;
}

TWINRUN_REPLACE(FILE*, freopen, (const char* path, const char* mode, FILE* stream)) {
    const Descriptor file(path == nullptr ? -1 : open_as_stream(path, mode));
    if (path != nullptr && !file.is_open()) {
        return nullptr;
    }
    Path again{mode};
    std::ranges::replace(std::span(again.data(), again.size()), 'x', 'b');  // It exists by now.
    return TWINRUN_ORIGINAL(freopen)(
        path == nullptr ? nullptr : own_view().descriptor_link(file.get()).c_str(), again.c_str(),
        stream);
}

TWINRUN_REPLACE(int, mkostemps, (char* name, int suffix_size, int flags)) {
    return make_temporary(name, suffix_size, [&] {
        return call_in_view(SYS_openat, AT_FDCWD, name,
                            (flags & ~O_ACCMODE) | O_RDWR | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
    });
}

TWINRUN_REPLACE(int, mkstemps, (char* name, int suffix_size)) {
    return replaced_mkostemps(name, suffix_size, 0);
}

TWINRUN_REPLACE(int, mkostemp, (char* name, int flags)) {
    return replaced_mkostemps(name, 0, flags);
}

TWINRUN_REPLACE(int, mkstemp, (char* name)) {
    return replaced_mkostemps(name, 0, 0);
}

TWINRUN_REPLACE(char*, mkdtemp, (char* name)) {
    const auto make = [name] { return call_in_view(SYS_mkdir, name, S_IRWXU); };
    return make_temporary(name, 0, make) == 0 ? name : nullptr;
}

TWINRUN_ALIAS(fopen64, fopen);
TWINRUN_ALIAS(freopen64, freopen);
TWINRUN_ALIAS(mkostemps64, mkostemps);
TWINRUN_ALIAS(mkstemps64, mkstemps);
TWINRUN_ALIAS(mkostemp64, mkostemp);
TWINRUN_ALIAS(mkstemp64, mkstemp);

}  // namespace twinrun::files
