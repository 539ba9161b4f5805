#include "ui/names.h"

namespace twinrun::ui {

QString shorten_name(QString name, const QFontMetrics& metrics, int width) {
    name.replace('\n', ' ');
    for (qsizetype dot = name.indexOf('.'); dot >= 0 && metrics.horizontalAdvance(name) > width;
         dot = name.indexOf('.')) {
        if (std::ranges::any_of(name.first(dot), [](QChar each) { return each.isDigit(); }) ||
            std::ranges::none_of(name.sliced(dot), [](QChar each) { return each.isLetter(); })) {
            break;
        }
        name.remove(0, dot + 1);
    }
    return metrics.elidedText(name, Qt::ElideMiddle, width);
}

void NameDelegate::initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const {
    QStyledItemDelegate::initStyleOption(option, index);
    constexpr int margins = 8;
    option->text = shorten_name(option->text, option->fontMetrics, option->rect.width() - margins);
}

}  // namespace twinrun::ui
