// Connects a process to its run's view, from the settings that the launcher has written.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <utility>

#include "core/private_files/preload/interposing.h"

namespace twinrun::files {
namespace {

/// Without its view the program would write to the real files, so it must not go on.
[[noreturn]] void give_up(std::string_view layer) {
    const Path sentence{"twinrun: Cannot reach this run's private files in '", layer,
                        "', so this program is not started. Put the session on a disk that all of "
                        "the job's processes see.\n"};
    real_call(SYS_write, STDERR_FILENO, sentence.c_str(), sentence.size());
    _exit(126);
}

/// Not through the C library, whose `mmap` an allocator may have replaced and not yet set up.
char* map_file(const Descriptor& file, std::size_t size) {
    const long address =
        syscall(SYS_mmap, nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0L);
    return address == -1 ? nullptr : std::bit_cast<char*>(address);
}

ViewSettings read_settings() {
    static std::array<char, std::size_t{1} << 18> words;
    const char* const given = std::getenv(layer_variable);  // NOLINT(concurrency-mt-unsafe)
    const std::string_view layer = given != nullptr ? given : "";
    const Descriptor file(
        real_call(SYS_open, Path{layer, settings_file}.c_str(), O_RDONLY | O_CLOEXEC));
    const long size = real_call(SYS_read, file.get(), words.data(), words.size());
    if (size <= 0 || std::cmp_equal(size, words.size())) {
        give_up(layer);
    }
    return ViewSettings({words.data(), static_cast<std::size_t>(size)});
}

/// Maps the run's ChangedNames. If the launcher is on another node, it returns null and leaves a
/// file that makes the other processes stop relying on those names too.
ChangedNames* share_names(const ViewSettings& settings) {
    const Path link{settings.names_file};
    if (Path identity;
        read_link(link, identity) == 0 && identity.text() == settings.names_identity) {
        const Descriptor file(real_call(SYS_open, link.c_str(), O_RDWR | O_CLOEXEC));
        if (char* const memory = map_file(file, sizeof(ChangedNames))) {
            return reinterpret_cast<ChangedNames*>(memory);
        }
    }
    const Descriptor sign(real_call(SYS_open, Path{settings.own_layer, outsider_file}.c_str(),
                                    O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
    return nullptr;
}

/// The program may clear its environment before it first opens a file.
[[gnu::constructor]] void connect_early() {
    own_view();
}

}  // namespace

const View& own_view() {
    static const ViewSettings settings = read_settings();
    static const View view(settings, share_names(settings));
    return view;
}

}  // namespace twinrun::files
