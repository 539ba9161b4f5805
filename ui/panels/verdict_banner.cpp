#include "ui/panels/verdict_banner.h"

#include <QAction>
#include <QPushButton>

#include "core/analysis/comparer.h"
#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/report/wording/phrases.h"
#include "ui/layouts.h"
#include "ui/menus.h"
#include "ui/panels/change_box.h"
#include "ui/qt_text.h"
#include "ui/session_view.h"
#include "ui/theme.h"

namespace twinrun::ui {
namespace {

/// Lists the place, the runs' set-up and what was not observed. The set-up is included because
/// the Run panel may have been edited since the runs.
std::string small_print(const Results& results, const Answer& answer) {
    std::vector<std::string> facts = collect(answer.where, &Location::text);
    const auto settings = pair_settings(results.runs.front().info, results.runs.back().info);
    for (const char* name : {"experiment", "command", "device", "kernels"}) {
        const auto found = std::ranges::find(settings, name, &SettingDifference::name);
        if (found != settings.end() && found->a == found->b) {
            facts.push_back(found->name + ": " + found->a.value_or(""));
        }
    }
    if (results.report) {
        for (const SettingDifference& setting : results.report->environment_differences) {
            facts.push_back(describe(setting));
        }
    }
    const std::string limits = join(answer.limits, " ");
    return join(facts, "  ·  ") + (facts.empty() || limits.empty() ? "" : "\n") + limits;
}

/// Cuts out the middle of a long text.
QString shortened(const QString& text) {
    constexpr qsizetype most_lines = 4;
    constexpr qsizetype most_characters = 600;
    QStringList lines = text.split('\n');
    if (lines.size() > most_lines) {
        lines = QStringList{lines[0], lines[1] + " …"} + lines.last(most_lines - 2);
    }
    const QString joined = lines.join('\n');
    return joined.size() <= most_characters
               ? joined
               : joined.first(most_characters / 2) + " … " + joined.last(most_characters / 2);
}

/// Makes a button that is visible only while its action is enabled.
QPushButton* make_action_button(QAction* action, QWidget* parent) {
    auto* button = new QPushButton(action->iconText(), parent);
    button->setObjectName(action->objectName() + "_button");
    button->setToolTip(action->toolTip() + " (" + action->shortcut().toString() + ")");
    QObject::connect(button, &QPushButton::clicked, action, &QAction::trigger);
    QObject::connect(action, &QAction::enabledChanged, button, &QWidget::setVisible);
    return button;
}

class Badge final : public QLabel {
public:
    using QLabel::QLabel;

protected:
    void paintEvent(QPaintEvent* event) override {
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(Qt::NoPen);
        painter.setBrush(colours::blend(colours::orange, palette().color(QPalette::Base), 0.4F));
        painter.drawRoundedRect(rect(), 4, 4);
        painter.end();
        QLabel::paintEvent(event);
    }
};

}  // namespace

VerdictBanner::VerdictBanner(SessionView& view, const Menus& menus, QWidget* parent)
    : Callout(parent),
      view_(&view),
      headline_(make_plain_label("headline", this)),
      detail_(make_plain_label("detail", this)),
      advice_(make_plain_label("advice", this)),
      facts_(make_plain_label("facts", this)),
      emulated_(new Badge(tr("emulated"), this)),
      show_me_(new QPushButton(tr("Show me"), this)),
      change_(new ChangeBox(this)) {
    headline_->setFont(heading_font(1.25));
    facts_->setForegroundRole(QPalette::PlaceholderText);
    emulated_->setObjectName("emulated");
    emulated_->setToolTip(emulation_notice);
    emulated_->setContentsMargins(8, 2, 8, 2);
    show_me_->setObjectName("show_me");
    show_me_->setToolTip(tr("Select the op at which it begins, and its tensor (%1)")
                             .arg(menus.first_difference->shortcut().toString()));
    connect(show_me_, &QPushButton::clicked, menus.first_difference, &QAction::trigger);

    auto* text = new QVBoxLayout;
    text->setSpacing(2);
    for (QLabel* label : {headline_, detail_, advice_, facts_}) {
        text->addWidget(label);
    }
    text->addStretch();
    auto* side = new QVBoxLayout;
    side->setSpacing(3);
    auto* buttons = new QHBoxLayout;
    buttons->addStretch();
    buttons->addWidget(emulated_, 0, Qt::AlignVCenter);
    for (QPushButton* button :
         {show_me_, make_action_button(menus.explain, this), make_action_button(menus.fix, this),
          make_action_button(menus.copy_fix, this), make_action_button(menus.weigh, this)}) {
        buttons->addWidget(button);
    }
    side->addLayout(buttons);
    side->addWidget(change_);
    side->addStretch();
    auto* layout = make_layout<QHBoxLayout>(this, {16, 7, 12, 7});
    layout->addLayout(text, 1);
    layout->addLayout(side);
    connect(&view, &SessionView::results_changed, this, &VerdictBanner::show_results);
    show_results();
}

void VerdictBanner::set_activity(const QString& activity) {
    activity_ = activity;
    set_last_output(tr("This takes a moment."));
}

void VerdictBanner::set_last_output(const QString& line) {
    last_output_ = line;
    if (view_->results() == nullptr) {
        show_results();
    }
}

void VerdictBanner::resizeEvent(QResizeEvent* /*event*/) {
    change_->fit_into(window()->size());
    // On a small screen, the plots need the room more.
    const bool is_small = window()->height() < small_window_height;
    if (std::exchange(is_brief_, is_small) != is_small) {
        show_results();
    }
}

void VerdictBanner::show_results() {
    const Results* const results = view_->results();
    const Answer& answer = view_->answer();
    change_->show_answer(view_->is_live() ? Answer() : answer);
    emulated_->setVisible(answer.is_emulated);
    show_me_->setVisible(results != nullptr && results->focus() != nullptr);
    if (results == nullptr && activity_.isEmpty()) {
        show_lines(colours::grey, tr("Nothing has run yet."),
                   tr("Fill in the Run panel and press Run, or open a session with File > Open."));
    } else if (results == nullptr) {
        show_lines(colours::blue, activity_, last_output_);
    } else if (view_->is_live() && !results->report) {
        show_lines(colours::blue,
                   tr("Run A has made %1.").arg(to_qt(counted(results->steps(), "step"))),
                   tr("Run B follows it, and is compared as it goes."));
    } else if (view_->is_live() && allows_rounding_ && results->first_difference() != nullptr) {
        show_lines(colours::blue,
                   tr("The bits differ from step %1 on.").arg(results->first_difference()->step),
                   tr("Once the runs have ended, trials judge whether that is only rounding."));
    } else if (view_->is_live() && answer.status != Status::differs) {
        // Live runs may still diverge, so they are not called identical yet.
        show_lines(
            colours::blue,
            tr("No difference so far, after %1.").arg(to_qt(counted(results->steps(), "step"))),
            to_qt(answer.detail), tr("The runs go on."), to_qt(small_print(*results, answer)));
    } else {
        show_lines(accent_of(answer.tone), to_qt(answer.headline), to_qt(answer.detail),
                   to_qt(answer.cure), to_qt(small_print(*results, answer)));
    }
}

void VerdictBanner::show_lines(const QColor& accent, const QString& headline, const QString& detail,
                               const QString& advice, const QString& facts) {
    set_accent(accent, 0.1F);
    for (const auto& [label, text] :
         {std::pair{headline_, headline}, {detail_, detail}, {advice_, advice}, {facts_, facts}}) {
        const QString shown = shortened(text);
        label->setText(shown);
        label->setToolTip(shown == text ? "" : plain_tooltip(text));
        label->setVisible(!text.isEmpty());
    }
    if (is_brief_ && view_->answer().tone == Tone::alarm) {
        detail_->hide();
        facts_->hide();
        headline_->setToolTip(plain_tooltip(headline + "\n" + detail + "\n" + facts));
    }
}

}  // namespace twinrun::ui
