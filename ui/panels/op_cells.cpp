#include "ui/panels/op_cells.h"

#include <ranges>

#include "core/report/wording/phrases.h"
#include "core/trace/ranks.h"
#include "ui/colours.h"
#include "ui/qt_text.h"

namespace twinrun::ui {
namespace {

struct MarkStyle {
    const char* label;  ///< Starts with a symbol, so that colour alone is never the only cue.
    const char* meaning;
    QColor colour;
    float strength;
};

const MarkStyle& style_of(OpMark mark) {
    static constexpr std::array styles{
        MarkStyle{"", "There is no other run to compare this step with.", {}, 0},
        MarkStyle{"= equal", "Both runs got the same result, in every bit.", {}, 0},
        MarkStyle{"● origin", "A difference starts at this op.", colours::vermillion, 0.4F},
        MarkStyle{"≠ inherited", "Its results differ because its inputs did.", colours::vermillion,
                  0.1F},
        MarkStyle{"~ harmless", "It differs, but that never reaches the model.", colours::grey,
                  0.2F},
        MarkStyle{"◁ only A", "Run B has no such op here.", colours::blue, 0.2F},
        MarkStyle{"▷ only B", "Run A has no such op here.", colours::orange, 0.25F}};
    return styles.at(static_cast<std::size_t>(mark));
}

QString layouts_of(const std::vector<Operand>& operands) {
    constexpr qsizetype most = 6;
    QStringList layouts;
    for (const Operand& operand : operands) {
        if (!operand.layout.empty()) {
            layouts << to_qt(operand.layout->text_without_strides());
        }
    }
    return layouts.mid(0, most).join(", ") + (layouts.size() > most ? ", …" : "");
}

std::string module_of(const OpRecord& op) {
    return name_on(op.rank, op.site.module.text());
}

/// The op's name, and whether it gave something that is not finite.
QString name_with_finiteness(const OpRecord& op) {
    const auto results = op.finiteness | std::views::drop(op.inputs.size());
    const QString name = to_qt(op.name.text()).remove("aten::");
    if (std::ranges::count(results, Finiteness::nan) > 0) {
        return name + " → NaN";
    }
    return std::ranges::count(results, Finiteness::infinity) > 0 ? name + " → ∞" : name;
}

QString describe_op(const OpRecord& op, OpMark mark) {
    QStringList lines{to_qt(op.name.text()), QObject::tr(style_of(mark).meaning)};
    for (const auto& [name, value] :
         {std::pair{"Module", to_qt(op.site.module.text())},
          {"Source", to_qt(op.site.source.text())},
          {"Called from", to_qt(op.site.caller.text())},
          {"Thread", op.on_side_thread ? QObject::tr("not the training thread") : ""},
          {"Kernel", to_qt(name_of(op.kernel.mode)) +
                         (op.kernel.mode == KernelMode::shuffled ? " (emulated)" : "")},
          {"Inputs", layouts_of(op.inputs)},
          {"Results", layouts_of(op.outputs)}}) {
        if (!value.isEmpty()) {
            lines << QObject::tr(name) + ": " + value;
        }
    }
    return lines.join('\n');
}

}  // namespace

QString meaning_of(OpMark mark) {
    return QObject::tr(style_of(mark).meaning);
}

QList<Table::Column> op_columns() {
    QStringList meanings;
    for (const OpMark mark : all_values<OpMark>()) {
        if (mark != OpMark::uncompared) {
            meanings << QObject::tr(style_of(mark).label) + ": " +
                            QObject::tr(style_of(mark).meaning);
        }
    }
    meanings << QObject::tr("◆ event: Something that the program did outside any op.");
    return {{QObject::tr("Result"), 14, meanings.join('\n')},
            {QObject::tr("Op")},
            {QObject::tr("Module"), 0,
             QObject::tr("A backward op has the module of its forward call."), true},
            {QObject::tr("Phase"), 11}};
}

QVariant op_cell(const StepDetail& detail, std::size_t op, int column, int role) {
    const OpRecord& record = detail.record_of(detail.ops[op]);
    const OpMark mark = detail.ops[op].mark;
    const MarkStyle& style = style_of(mark);
    switch (role) {
        case Qt::DisplayRole:
            return QStringList{QObject::tr(style.label), name_with_finiteness(record),
                               to_qt(module_of(record)), to_qt(name_of(record.phase))}[column];
        case Qt::ToolTipRole:
            return describe_op(record, mark);
        case Qt::BackgroundRole:
            return style.strength > 0 ? colours::tint(style.colour, style.strength) : QVariant();
        default:
            return {};
    }
}

QString describe_event(const StepDetail& detail, std::size_t event) {
    constexpr std::size_t longest = 400;
    const EventDetail& pair = detail.events[event];
    const Event& record = detail.record_of(pair);
    const std::string& line = record.site.users_line().text();
    QStringList lines{to_qt(title_of(record) + (line.empty() ? "" : " at " + line))};
    for (const std::size_t run : {0, 1}) {
        if (const auto index = pair.records[run]) {
            const std::string values = join(values_of(detail.runs[run].events[*index]), "; ");
            lines << to_qt(values.empty() ? "" : run_label(run) + ": " + values.substr(0, longest));
        } else if (pair.differs) {
            lines << QObject::tr("Run %1 has no such event here.").arg(to_qt(run_label(run)));
        }
    }
    lines << (pair.differs && pair.records[0] && pair.records[1]
                  ? QObject::tr("It is not the same in both runs.")
                  : "");
    lines.removeAll("");
    return lines.join('\n');
}

QVariant event_cell(const StepDetail& detail, std::size_t event, int column, int role) {
    const EventDetail& pair = detail.events[event];
    const Event& record = detail.record_of(pair);
    switch (role) {
        case Qt::DisplayRole:
            return QStringList{pair.differs ? QObject::tr("◆ event ≠") : QObject::tr("◆ event"),
                               to_qt(title_of(record)),
                               to_qt(short_place(record.site.users_line().text())), ""}[column];
        case Qt::ToolTipRole:
            return describe_event(detail, event);
        case Qt::BackgroundRole:
            return colours::tint(colours::purple, pair.differs ? 0.35F : 0.12F);
        default:
            return {};
    }
}

QString searchable_text(const StepDetail& detail, std::size_t op) {
    const OpRecord& record = detail.record_of(detail.ops[op]);
    return to_qt(join({style_of(detail.ops[op].mark).label, record.name.text(), module_of(record),
                       record.site.source.text(), name_of(record.phase)},
                      " "));
}

}  // namespace twinrun::ui
