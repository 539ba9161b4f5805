#include "core/probe/python/source_finder.h"

#include <dlfcn.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace twinrun::probe::python {
namespace {

struct Object;

template <class Function>
Function* look_up(const char* name) {
    void* const address = dlsym(RTLD_DEFAULT, name);
    if (address == nullptr) {
        throw Error(std::string("This Python has no ") + name +
                    "; twinrun needs CPython 3.9 or newer.");
    }
    return reinterpret_cast<Function*>(address);
}

/// Looked up as the program runs, so that one build serves every Python and needs no headers of it.
struct Interpreter {
    void* (*this_thread)() = look_up<void*()>("PyGILState_GetThisThreadState");
    int (*lock)() = look_up<int()>("PyGILState_Ensure");
    void (*unlock)(int) = look_up<void(int)>("PyGILState_Release");
    Object* (*innermost_frame)(void*) = look_up<Object*(void*)>("PyThreadState_GetFrame");
    Object* (*outer_frame)(Object*) = look_up<Object*(Object*)>("PyFrame_GetBack");
    Object* (*code_of)(Object*) = look_up<Object*(Object*)>("PyFrame_GetCode");
    int (*line_of)(Object*) = look_up<int(Object*)>("PyFrame_GetLineNumber");
    Object* (*attribute)(Object*, const char*) =
        look_up<Object*(Object*, const char*)>("PyObject_GetAttrString");
    Object* (*encode_path)(Object*) = look_up<Object*(Object*)>("PyUnicode_EncodeFSDefault");
    const char* (*bytes_of)(Object*) = look_up<const char*(Object*)>("PyBytes_AsString");
    void (*clear_error)() = look_up<void()>("PyErr_Clear");
    void (*keep)(Object*) = look_up<void(Object*)>("Py_IncRef");
    void (*release)(Object*) = look_up<void(Object*)>("Py_DecRef");
};

/// Used only under Python's lock.
class Finder {
public:
    explicit Finder(SourceFolders folders) : folders_(std::move(folders)) {}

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
    enum class Owner : std::uint8_t { hidden, library, user };
    struct Code {
        Owner owner;
        std::string file;
        std::unordered_map<int, Symbol> lines;
    };

    /// Returns whether the site is complete.
    bool take(Object* frame, Site& site) {
        Code& code = code_of(frame);
        if (code.owner == Owner::hidden || (code.owner == Owner::library && !site.source.empty())) {
            return false;
        }
        const int line = python_.line_of(frame);
        Symbol& place = code.lines[line];
        if (place.empty()) {
            place = Symbol(code.file + ":" + std::to_string(line));
        }
        (site.source.empty() ? site.source : site.caller) = place;
        return code.owner == Owner::user;
    }

    Code& code_of(Object* frame) {
        Object* const object = python_.code_of(frame);
        auto known = codes_.find(object);
        if (known == codes_.end()) {
            python_.keep(object);  // So that no other code gets its address.
            known = codes_.emplace(object, describe(file_of(object))).first;
        }
        python_.release(object);
        return known->second;
    }

    std::string file_of(Object* code) const {
        Object* const name = python_.attribute(code, "co_filename");
        Object* const bytes = name != nullptr ? python_.encode_path(name) : nullptr;
        std::string file = bytes != nullptr ? python_.bytes_of(bytes) : "";
        if (bytes == nullptr) {
            python_.clear_error();
        }
        python_.release(bytes);
        python_.release(name);
        return file;
    }

    [[nodiscard]] Code describe(const std::string& file) const {
        const auto is_in = [&](const std::string& folder) { return file.starts_with(folder); };
        const bool is_library = std::ranges::any_of(folders_.libraries, is_in);
        const bool is_generated = file.starts_with('<') && file != "<string>" && file != "<stdin>";
        if (file.empty() || is_generated || std::ranges::any_of(folders_.hidden, is_in) ||
            (!is_library && is_in(folders_.standard_library))) {
            return {Owner::hidden};
        }
        return {is_library ? Owner::library : Owner::user,
                file.substr(is_in(folders_.own) ? folders_.own.size() : 0)};
    }

    Interpreter python_;
    SourceFolders folders_;
    std::unordered_map<Object*, Code> codes_;
};

Finder*& finder() {
    static Finder* only = nullptr;  // Never destroyed: threads may run ops while the process exits.
    return only;
}

}  // namespace

void start_finding_sources(SourceFolders folders) {
    finder() = new Finder(std::move(folders));
}

void find_source(Site& site) {
    finder()->find(site);
}

}  // namespace twinrun::probe::python
