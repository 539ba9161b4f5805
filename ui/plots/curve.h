#pragma once

#include <qcustomplot.h>

namespace twinrun::ui {

/// A graph that draws quickly with any number of points. When they are dense, it draws only the
/// range of values in each pixel column, because Qt takes seconds to stroke a long, noisy line.
class Curve final : public QCPGraph {
public:
    using QCPGraph::QCPGraph;

protected:
    void draw(QCPPainter* painter) override;

private:
    using Points = QCPGraphDataContainer::const_iterator;

    void draw_column_ranges(QCPPainter& painter, Points begin, Points end) const;
};

}  // namespace twinrun::ui
