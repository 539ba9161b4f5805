#pragma once

#include "ui/panels/callout.h"

class QLabel;
class QPushButton;

namespace twinrun::ui {

class SessionView;
struct Menus;

/// The answer in a sentence, with what follows from it and what to do next.
class VerdictBanner final : public Callout {
public:
    VerdictBanner(SessionView& view, const Menus& menus, QWidget* parent = nullptr);

    /// What to say while there is no session. Empty for a welcome.
    void set_activity(const QString& activity);

    /// For a run that is slow to reach its first step.
    void set_last_output(const QString& line);

private:
    void show_results();
    void show_lines(const QColor& accent, const QString& headline, const QString& detail,
                    const QString& advice = {}, const QString& facts = {});

    SessionView* view_;
    QString activity_;
    QString last_output_;
    QLabel* headline_;
    QLabel* detail_;
    QLabel* advice_;
    QLabel* facts_;
    QLabel* emulated_;
    QPushButton* show_me_;
};

}  // namespace twinrun::ui
