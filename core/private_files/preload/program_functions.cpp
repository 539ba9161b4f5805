// The C library's functions that start a program. The program may be a private file, and it must
// get this library too, even if its parent has cleared the environment or set LD_PRELOAD anew.

#include <alloca.h>
#include <spawn.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdlib>
#include <span>

#include "core/private_files/preload/interposing.h"

namespace twinrun::files {
namespace {

constexpr std::string_view preload_prefix = "LD_PRELOAD=";

/// Calls `start` with the variables and the two that this library needs. They are put together on
/// the stack, since this may be the child of a vfork.
int with_library(char* const* variables, const auto& start) {
    const ViewSettings& settings = own_view().settings();
    std::size_t count = 0;
    while (variables != nullptr && variables[count] != nullptr) {
        ++count;
    }
    auto** const all = static_cast<char**>(alloca((count + 3) * sizeof(char*)));
    char** end = all;
    Path layer{layer_variable, "="};
    Path preload{preload_prefix};
    bool has_layer = false;
    for (char* const variable : std::span(variables, count)) {
        const std::string_view text = variable;
        has_layer |= text.starts_with(layer.text());
        if (text.starts_with(preload_prefix)) {
            preload = {text};
        } else {
            *end++ = variable;
        }
    }
    if (preload.text().find(settings.library) == std::string_view::npos) {
        preload.append(preload.size() > preload_prefix.size() ? " " : "").append(settings.library);
    }
    *end++ = preload.data();
    *end++ = has_layer ? nullptr : layer.append(settings.own_layer).data();
    *end = nullptr;  // NOLINT(clang-analyzer-security.ArrayBound): there is room for three more.
    return start(all);
}

/// The first program of that name on the PATH as the run sees it, or else the name itself.
Path find_on_path(std::string_view name) {
    const char* const folders = std::getenv("PATH");  // NOLINT(concurrency-mt-unsafe)
    std::string_view rest =
        folders != nullptr && name.find('/') == std::string_view::npos ? folders : "";
    while (!rest.empty()) {
        const std::string_view folder = rest.substr(0, rest.find(':'));
        rest.remove_prefix(std::min(rest.size(), folder.size() + 1));
        const Path program{folder.empty() ? "." : folder, "/", name};
        const Entry entry = own_view().find(AT_FDCWD, program.text(), Link::follow);
        if (entry.error == 0 && entry.type == S_IFREG &&
            real_call(SYS_access, own_view().place_of(entry).c_str(), X_OK) == 0) {
            return program;
        }
    }
    return {name};
}

int start_program(const char* program, char* const* variables, const auto& start) {
    return with_real_place(program, [&](const char* place) {
        return with_library(variables, [&](char* const* all) { return start(place, all); });
    });
}

/// Calls `start` with the arguments of `execl` as a list. `rest` is then at what follows them.
int with_listed_arguments(const char* first, va_list rest, const auto& start) {
    va_list ahead;
    va_copy(ahead, rest);
    std::size_t count = 1;
    while (va_arg(ahead, char*) != nullptr) {
        ++count;
    }
    va_end(ahead);
    auto** const all = static_cast<char**>(alloca((count + 1) * sizeof(char*)));
    all[0] = const_cast<char*>(first);
    for (char*& argument : std::span(all + 1, count)) {
        argument = va_arg(rest, char*);
    }
    return start(all);
}

}  // namespace

using Words = char* const*;

TWINRUN_REPLACE(int, execve, (const char* program, Words arguments, Words variables)) {
    return start_program(program, variables, [&](const char* place, Words all) {
        return static_cast<int>(to_c_result(real_call(SYS_execve, place, arguments, all)));
    });
}

TWINRUN_REPLACE(int, execv, (const char* program, Words arguments)) {
    return replaced_execve(program, arguments, environ);
}

TWINRUN_REPLACE(int, execvpe, (const char* name, Words arguments, Words variables)) {
    const Path program = find_on_path(name);
    return start_program(program.c_str(), variables, [&](const char* place, Words all) {
        return TWINRUN_ORIGINAL(execvpe)(place, arguments, all);
    });
}

TWINRUN_REPLACE(int, execvp, (const char* name, Words arguments)) {
    return replaced_execvpe(name, arguments, environ);
}

// NOLINTBEGIN(modernize-avoid-variadic-functions): so they are in the C library.
TWINRUN_REPLACE(int, execl, (const char* program, const char* first, ...)) {
    va_list rest;
    va_start(rest, first);
    const int result =
        with_listed_arguments(first, rest, [&](Words all) { return replaced_execv(program, all); });
    va_end(rest);
    return result;
}

TWINRUN_REPLACE(int, execlp, (const char* name, const char* first, ...)) {
    va_list rest;
    va_start(rest, first);
    const int result =
        with_listed_arguments(first, rest, [&](Words all) { return replaced_execvp(name, all); });
    va_end(rest);
    return result;
}
// NOLINTEND(modernize-avoid-variadic-functions)

TWINRUN_REPLACE(int, posix_spawn,
                (pid_t * child, const char* program, const posix_spawn_file_actions_t* actions,
                 const posix_spawnattr_t* attributes, Words arguments, Words variables)) {
    const int result = start_program(program, variables, [&](const char* place, Words all) {
        return TWINRUN_ORIGINAL(posix_spawn)(child, place, actions, attributes, arguments, all);
    });
    return result < 0 ? errno : result;
}

TWINRUN_REPLACE(int, posix_spawnp,
                (pid_t * child, const char* name, const posix_spawn_file_actions_t* actions,
                 const posix_spawnattr_t* attributes, Words arguments, Words variables)) {
    const Path program = find_on_path(name);
    const int result = start_program(program.c_str(), variables, [&](const char* place, Words all) {
        return TWINRUN_ORIGINAL(posix_spawnp)(child, place, actions, attributes, arguments, all);
    });
    return result < 0 ? errno : result;
}

TWINRUN_REPLACE(int, posix_spawn_file_actions_addchdir_np,
                (posix_spawn_file_actions_t * actions, const char* folder)) {
    const int result = with_real_place(folder, [&](const char* place) {
        return TWINRUN_ORIGINAL(posix_spawn_file_actions_addchdir_np)(actions, place);
    });
    return result < 0 ? errno : result;
}

}  // namespace twinrun::files
