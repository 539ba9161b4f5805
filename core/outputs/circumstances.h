#pragma once

// A *circumstance* says when, where or how fast a program ran: a date, a duration, a rate, a
// process id or a made-up name. Two runs with equal results differ in those. Whatever is not
// plainly a circumstance is a result.

#include <set>
#include <string>

namespace twinrun {

/// Stands in a text for a circumstance that was taken out.
constexpr char blank = '\x1a';

/// The words that are known to tell two particular runs apart.
class Circumstances {
public:
    /// If both runs had `one_setup`, no setting can differ. A number that is named like a time is
    /// then a measurement. Otherwise it may be a setting, such as `max_time`.
    explicit Circumstances(bool one_setup = false) : have_one_setup_(one_setup) {}

    /// Takes the two runs' names for one file or folder. The words in which they differ were made
    /// up.
    void add_names(const std::string& a, const std::string& b);

    /// Takes a word that says nothing wherever it stands alone, such as a process id.
    void add_word(std::string word) { own_words_.insert(std::move(word)); }

    /// The words in which the commands differ, since programs print and save their options.
    void add_commands(const std::string& a, const std::string& b);

    /// Blanks those words, and dates with a time of day, UUIDs, addresses and temporary names.
    [[nodiscard]] std::string without_names_and_moments(std::string text) const;

    /// Whether two values under that key, given as text, differ only by circumstance.
    [[nodiscard]] bool explain(const std::string& key, const std::string& a,
                               const std::string& b) const;

private:
    [[nodiscard]] bool is_option(const std::string& key) const;

    bool have_one_setup_;
    std::set<std::string, std::less<>> names_;
    std::set<std::string, std::less<>> name_parts_;
    std::set<std::string, std::less<>> own_words_;
};

/// Blanks what is a circumstance in a log, and may be a setting elsewhere: dates and clock times by
/// themselves, the process number after a time, and the name after "run" or "job".
void blank_log_stamps(std::string& line);

/// Whether a number under that label measures time, speed, memory or the machine, or is an id.
bool is_measurement(const std::string& label, bool is_whole);

/// Whether the number counts seconds or parts of them since 1970, as a clock does.
bool is_clock_reading(double number, bool is_whole);

}  // namespace twinrun
