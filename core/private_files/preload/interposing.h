#pragma once

// What the functions that stand in for the C library's have in common. The library is preloaded
// into every program of a run, so it exports those functions and nothing else.

#include <dlfcn.h>

#include <cerrno>
#include <optional>

#include "core/private_files/view/file_calls.h"

// NOLINTBEGIN(bugprone-macro-parentheses): types and parameter lists cannot be put in parentheses.

/// Begins the definition that takes the place of the C library's function `name`. It has another
/// name in C++, so that it cannot clash with that library's declarations and macros.
#define TWINRUN_REPLACE(Result, name, parameters)                                               \
    extern "C" [[gnu::visibility("default")]] Result replaced_##name parameters __asm__(#name); \
    Result replaced_##name parameters

/// Exports a replacement under one more name, such as that with "64" at its end.
#define TWINRUN_ALIAS(alias, name) \
    __asm__(".globl " #alias "\n.type " #alias ", @function\n.set " #alias ", " #name)

/// The C library's own function of that name.
#define TWINRUN_ORIGINAL(name)                                                                     \
    ([] {                                                                                          \
        static const auto function = reinterpret_cast<decltype(&::name)>(dlsym(RTLD_NEXT, #name)); \
        return function;                                                                           \
    }())

// NOLINTEND(bugprone-macro-parentheses)

namespace twinrun::files {

/// This process's view. It ends the process if the launcher's settings cannot be read.
const View& own_view();

/// Makes the call act on this process's view. Returns its result or its negated error number.
long run_in_view(const SystemCall& given);

/// Makes a call that only reads, if its file is real and the run has not touched it. Returns
/// nothing if that is not certain.
std::optional<long> read_if_untouched(const FileCall& kind, const SystemCall& call);

/// Call this when the current folder has changed.
void forget_relative_paths();

/// As the C library returns it: -1 for an error, whose number goes to errno.
inline long to_c_result(long result) {
    if (result >= 0) {
        return result;
    }
    errno = static_cast<int>(-result);
    return -1;
}

inline int call_in_view(long number, auto... arguments) {
    return static_cast<int>(to_c_result(run_in_view(make_call(number, arguments...))));
}

/// For a function that only reads a path: calls `use` with the path to give to the kernel.
int with_real_place(const char* path, const auto& use) {
    if (path == nullptr || *path == '\0') {
        return use(path);
    }
    const Entry entry = own_view().find(AT_FDCWD, path, Link::follow_to_read);
    if (entry.is_found_by_kernel) {
        return use(path);
    }
    if (entry.error != 0 || !(entry.exists() || entry.is_shared)) {
        return static_cast<int>(to_c_result(entry.error != 0 ? entry.error : -ENOENT));
    }
    return use(own_view().place_of(entry).c_str());
}

}  // namespace twinrun::files
