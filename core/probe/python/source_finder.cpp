#include "core/probe/python/source_finder.h"

#include <unordered_map>
#include <utility>

#include "core/probe/python/interpreter.h"

namespace twinrun::probe::python {
namespace {

/// Used only under Python's lock.
class Finder {
public:
    using Object = Interpreter::Object;

    explicit Finder(LineNamer name_line) : name_line_(std::move(name_line)) {}

    void find(Site& site) {
        void* const thread = python_.this_thread();
        if (thread == nullptr) {
            return;
        }
        const int state = python_.lock();
        Object* frame = python_.innermost_frame(thread);
        while (frame != nullptr && !take(frame, site)) {
            python_.release(std::exchange(frame, python_.outer_frame(frame)));
        }
        python_.release(frame);
        python_.unlock(state);
    }

private:
    struct Code {
        std::optional<Owner> owner;
        std::unordered_map<int, Symbol> lines;
    };

    /// Returns whether the site is complete.
    bool take(Object* frame, Site& site) {
        Object* const object = python_.code_of(frame);
        const auto [known, is_new] = codes_.try_emplace(object);
        if (!is_new) {
            python_.release(
                object);  // The first reference stays, so no other code gets its address.
        }
        Code& code = known->second;
        if (code.owner == Owner::hidden || (code.owner == Owner::library && !site.source.empty())) {
            return false;
        }
        const int line = python_.line_of(frame);
        Symbol& place = code.lines[line];
        if (place.empty()) {
            const NamedLine named = name_line_(object, line);
            code.owner = named.owner;
            place = named.place;
        }
        if (code.owner == Owner::user || site.source.empty()) {
            (site.source.empty() ? site.source : site.caller) = place;
        }
        return code.owner == Owner::user;
    }

    Interpreter python_;
    LineNamer name_line_;
    std::unordered_map<Object*, Code> codes_;
};

Finder*& finder() {
    static Finder* only = nullptr;  // Never destroyed: threads may run ops while the process exits.
    return only;
}

}  // namespace

void start_finding_sources(LineNamer name_line) {
    finder() = new Finder(std::move(name_line));
}

void find_source(Site& site) {
    finder()->find(site);
}

}  // namespace twinrun::probe::python
