#pragma once

// The system calls that take a path or change a file's attributes, as one table. The filter that
// catches them, the supervisor that copies their arguments, and `redirect` all go by it.

#include <span>

#include "core/private_files/view/system_call.h"
#include "core/private_files/view/view.h"

namespace twinrun::files {

enum class Action : std::uint8_t {
    read,
    read_status,  ///< Fills in a `stat` or a `statx`.
    open,
    change,    ///< The mode, owner, times or attributes of what exists.
    truncate,  ///< Needs the right to write.
    create,
    remove_file,
    remove_folder,
    rename,
    link
};

/// Stands for an argument that a call does not have.
constexpr int no_argument = -1;

/// The numbers of the arguments that name a file. With no path, `folder` is the file itself.
struct PathArguments {
    int folder = no_argument;
    int path = no_argument;
};

/// An argument that points to memory of a fixed size, or of the size in another argument.
struct BufferArgument {
    int pointer = no_argument;
    std::size_t size = 0;
    int size_argument = no_argument;
};

struct FileCall {
    long number;
    Action action;
    PathArguments file;
    bool follows_link = true;  ///< Unless its flags say otherwise.
    int flags = no_argument;
    int mode = no_argument;  ///< For a new file.
    PathArguments destination;
    int text = no_argument;  ///< A string that is no path to look up, such as an attribute's name.
    BufferArgument buffer;   ///< An output if the call only reads, and otherwise an input.

    [[nodiscard]] int flags_in(const SystemCall& call) const {
        return flags == no_argument ? 0 : call.integer(flags);
    }

    [[nodiscard]] bool only_reads(const SystemCall& call) const;
    [[nodiscard]] Link link_rule(const SystemCall& call) const;
};

std::span<const FileCall> file_calls();

/// Null for a call that is not in the table.
const FileCall* find_file_call(long number);

/// The descriptor that a call's path is relative to.
inline int folder_in(const SystemCall& call, PathArguments file) {
    return file.folder == no_argument ? AT_FDCWD : call.integer(file.folder);
}

/// Empty if the call is about a descriptor's own file.
inline std::string_view path_in(const SystemCall& call, PathArguments file) {
    const char* const path = file.path == no_argument ? nullptr : call.pointer<char>(file.path);
    return path != nullptr ? path : "";
}

/// `creat` is `open` with fixed flags. Other calls come back as they are.
inline SystemCall without_creat(const SystemCall& call) {
    return call.number != SYS_creat ? call
                                    : make_call(SYS_open, call.arguments[0],
                                                O_WRONLY | O_CREAT | O_TRUNC, call.arguments[1]);
}

}  // namespace twinrun::files
