#include "ui/figures/figure.h"

#include <QPdfWriter>
#include <QRegularExpression>
#include <QSvgGenerator>

#include "core/store/own_files.h"
#include "core/workflows/export/output_file.h"
#include "ui/figures/pages.h"
#include "ui/qt_text.h"

namespace twinrun::ui {
namespace {

constexpr int dots_per_inch = 96;
constexpr int png_scale = 2;

using Drawing = std::function<void(QCPPainter&)>;

void draw_on(QPaintDevice& device, const Drawing& draw, bool as_vectors) {
    QCPPainter painter(&device);
    painter.setMode(QCPPainter::pmVectorized, as_vectors);
    painter.setMode(QCPPainter::pmNoCaching);
    painter.setMode(QCPPainter::pmNonCosmetic);
    painter.setRenderHint(QPainter::LosslessImageRendering);
    painter.scale(as_vectors ? 1 : png_scale, as_vectors ? 1 : png_scale);
    draw(painter);
}

/// Qt names one font, such as "Sans Serif", and a viewer that lacks it may draw no text at all.
QByteArray with_fallback_fonts(const QByteArray& svg) {
    return QString::fromUtf8(svg)
        .replace(QRegularExpression(R"re(font-family="[^"]*[Mm]ono[^"]*")re"),
                 R"(font-family='"DejaVu Sans Mono", monospace')")
        .replace(QRegularExpression(R"re(font-family="[^"]*")re"),
                 R"(font-family='"DejaVu Sans", Verdana, sans-serif')")
        .toUtf8();
}

QByteArray render_file(const Drawing& draw, QSize size, ExportFormat format, const QString& title) {
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    if (format == ExportFormat::png) {
        QImage image(size * png_scale, QImage::Format_RGB32);
        draw_on(image, draw, false);
        const int dots_per_metre = qRound(png_scale * dots_per_inch / 0.0254);
        image.setDotsPerMeterX(dots_per_metre);
        image.setDotsPerMeterY(dots_per_metre);
        image.setText("Software", picture_software);
        image.save(&buffer, "PNG");
    } else if (format == ExportFormat::svg) {
        QSvgGenerator svg;
        svg.setOutputDevice(&buffer);
        svg.setResolution(dots_per_inch);
        svg.setSize(size);
        svg.setViewBox(QRect({}, size));
        svg.setTitle(title);
        svg.setDescription("Drawn by twinrun");
        draw_on(svg, draw, true);
    } else {
        QPdfWriter pdf(&buffer);
        pdf.setTitle(title);
        pdf.setCreator("twinrun");
        pdf.setResolution(dots_per_inch);
        pdf.setPageSize(
            QPageSize(QSizeF(size) / dots_per_inch, QPageSize::Inch, {}, QPageSize::ExactMatch));
        pdf.setPageMargins({});
        draw_on(pdf, draw, true);
    }
    return format == ExportFormat::svg ? with_fallback_fonts(buffer.data()) : buffer.data();
}

}  // namespace

void export_figure(const ExportPlan& plan) {
    const FigureSize size = plan.size.value_or(default_size(plan.plot));
    if (const FigureSize least = smallest_size(plan.plot);
        size.width < least.width || size.height < least.height) {
        throw Error("The " + name_of(plan.plot) + " plot needs at least " +
                    std::to_string(least.width) + "x" + std::to_string(least.height) +
                    " pixels, at 96 to the inch.");
    }
    const ExportData data(plan);
    const QRect page(0, 0, size.width, size.height);
    const QByteArray bytes =
        render_file([&](QCPPainter& painter) { draw_page(painter, page, plan, data); }, page.size(),
                    export_format_of(plan.output), to_qt(name_of(plan.plot)));
    if (bytes.isEmpty()) {
        throw Error("Qt could not draw " + plan.output.string() + ".");
    }
    OutputFile output(plan.output);
    output.write({bytes.constData(), static_cast<std::size_t>(bytes.size())});
    output.publish();
}

}  // namespace twinrun::ui
