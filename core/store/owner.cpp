#include "core/store/owner.h"

#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>

#include "core/base/text.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

/// A file with only this line has been given up. An empty one is from format 1, which only locked.
constexpr std::string_view heading = "owner\n";

constexpr std::chrono::minutes longest_silence{10};

std::string first_line_of(const fs::path& path) {
    std::string line;
    std::getline(std::ifstream(path), line);
    return line;
}

/// When the process started, which tells it from a later one with its number. Empty if it is over.
std::string start_of(const std::string& pid) {
    const std::string status = first_line_of(fs::path("/proc") / pid / "stat");
    // In proc(5), the state and the start time are the 1st and the 20th field after the name.
    const std::vector<std::string> fields = split(status.substr(status.rfind(')') + 1), ' ');
    return fields.size() > 20 && fields[1] != "Z" ? fields[20] : "";
}

struct Identity {
    static Identity of_this_process() {
        std::error_code ignored;
        return {first_line_of("/proc/sys/kernel/hostname"),
                first_line_of("/proc/sys/kernel/random/boot_id"),
                fs::read_symlink("/proc/self/ns/pid", ignored), std::to_string(getpid()),
                start_of("self")};
    }

    static Identity parse(std::string_view text) {
        std::vector<std::string> lines = split(text, '\n');
        lines.resize(5);
        return {lines[0], lines[1], lines[2], lines[3], lines[4]};
    }

    [[nodiscard]] std::string text() const {
        return join({host, boot, pid_namespace, pid, start}, "\n");
    }

    /// For one in this process's namespace. /proc may hide other users' processes; kill does not.
    [[nodiscard]] bool is_running() const {
        const pid_t number = parse_number<pid_t>(pid).value_or(0);
        return number > 0 && ((kill(number, 0) != 0 && errno == EPERM) ||
                              start_of(std::to_string(number)) == start);
    }

    std::string host;
    std::string boot;
    std::string pid_namespace;
    std::string pid;
    std::string start;
};

bool was_written_lately(const fs::path& folder) {
    std::error_code ignored;
    const auto since = fs::file_time_type::clock::now() - longest_silence;
    for (auto entry = fs::recursive_directory_iterator(folder, ignored); entry != end(entry);
         entry.increment(ignored)) {
        if (entry->last_write_time(ignored) > since) {
            return true;
        }
    }
    return false;
}

}  // namespace

bool take_ownership(const File& lock) {
    flock(fileno(lock.get()), LOCK_EX | LOCK_NB);
    const std::string note = std::string(heading) + Identity::of_this_process().text();
    return std::fputs(note.c_str(), lock.get()) >= 0 && reaches_the_disk(lock);
}

void give_up_ownership(const File& lock) {
    // Cutting needs no room on the disk. If it fails, the owner counts as gone once it has exited.
    [[maybe_unused]] const int failed = ftruncate(fileno(lock.get()), heading.size());
}

OwnerState state_of_owner(const File& lock, const fs::path& folder) {
    const bool has_lock = lock && flock(fileno(lock.get()), LOCK_EX | LOCK_NB) == 0;
    if (!lock || (!has_lock && errno == EWOULDBLOCK)) {
        return OwnerState::running;
    }
    std::array<char, 1024> bytes{};
    const std::string_view note(bytes.data(),
                                std::fread(bytes.data(), 1, bytes.size(), lock.get()));
    if (note == heading || (note.empty() && has_lock)) {
        return OwnerState::gone;
    }
    const Identity owner = Identity::parse(note.substr(std::min(note.size(), heading.size())));
    const Identity self = Identity::of_this_process();
    const bool shares_kernel = owner.boot == self.boot;
    if (shares_kernel && owner.pid_namespace == self.pid_namespace) {
        return owner.is_running() ? OwnerState::running : OwnerState::gone;
    }
    // Containers on one machine share its locks, and a machine that has restarted runs nothing old.
    if (has_lock && (shares_kernel || owner.host == self.host)) {
        return OwnerState::gone;
    }
    return was_written_lately(folder) ? OwnerState::running : OwnerState::unknown;
}

}  // namespace twinrun
