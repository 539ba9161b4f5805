#pragma once

#include <QFontMetrics>
#include <QStyledItemDelegate>

namespace twinrun::ui {

/// Shortens a module's name to that width. The containers before its block's number go first, as
/// they tell the least: "transformer.h.3.attn.resid_dropout" becomes "3.attn…dropout".
QString shorten_name(QString name, const QFontMetrics& metrics, int width);

/// For a column of such names.
class NameDelegate final : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override;
};

}  // namespace twinrun::ui
