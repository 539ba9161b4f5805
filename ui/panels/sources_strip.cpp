#include "ui/panels/sources_strip.h"

#include <QLabel>

#include "ui/layouts.h"
#include "ui/panels/code_view.h"
#include "ui/qt_text.h"
#include "ui/session_view.h"

namespace twinrun::ui {

namespace {

std::vector<std::string> lines_in_view(const Excerpt& excerpt, std::int64_t count) {
    const std::int64_t marked = excerpt.marked - excerpt.first;
    return {excerpt.lines.begin() + std::max<std::int64_t>(marked - count / 2, 0),
            excerpt.lines.begin() + std::min(marked + count / 2 + 1, std::ssize(excerpt.lines))};
}

}  // namespace

QWidget* make_sources_strip(SessionView& view) {
    auto* strip = new QWidget;
    strip->setObjectName("sources");
    strip->hide();
    auto* both = make_layout<QHBoxLayout>(strip, {6, 4, 6, 4}, 8);
    for (const std::size_t run : {0, 1}) {
        const QString name = "source_" + to_qt(run_label(run)).toLower();
        auto* title = make_plain_label(name + "_title", strip);
        title->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        auto* code = new CodeView(name, strip);
        auto* side = make_layout<QVBoxLayout>(nullptr, {}, 2);
        side->addWidget(title);
        side->addWidget(code);
        both->addLayout(side, 1);
        QObject::connect(&view, &SessionView::results_changed, strip, [=, &view] {
            const std::vector<SourceSide>& sources = view.answer().sources;
            const bool is_small = strip->window()->height() < 800;
            const int lines = is_small ? 3 : 7;
            // The same lines twice would only take room from the plots.
            strip->setVisible(!sources.empty() && lines_in_view(sources[0].excerpt, lines) !=
                                                      lines_in_view(sources[1].excerpt, lines));
            if (run < sources.size()) {
                code->setFixedHeight(code->height_for(lines));
                title->setText(to_qt(sources[run].title));
                title->setToolTip(plain_tooltip(title->text()));
                strip->setFixedHeight(code->height() + title->fontMetrics().height() + 12);
                code->show_excerpt(sources[run].excerpt);
            }
        });
    }
    return strip;
}

}  // namespace twinrun::ui
