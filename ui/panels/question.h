#pragma once

#include <QObject>
#include <array>

namespace twinrun::ui {

/// What the user wants to know about a command. It decides which fields its form shows.
enum class Question : std::uint8_t { repeats, versions, resume, nonfinite, machines };

struct QuestionText {
    QString title;
    QString summary;  ///< For its card on the start page.
    QString advice;   ///< For the top of the form.
    /// The heading and the placeholder of run B's command. Empty if the question needs none.
    QString second_command;
    QString second_example;
};

QuestionText text_of(Question question);

}  // namespace twinrun::ui
