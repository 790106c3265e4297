#include "dataset/formats/yolo.h"

#include <QRegularExpression>

#include <cmath>

namespace fvrt {

YoloFile::YoloFile(const QString& text, const QStringList& names, QSize imageSize) {
    int line = 0;
    int rows = 0;
    for (const QStringView raw : QStringView(text).tokenize(u'\n')) {
        ++line;
        const QString row = raw.toString().simplified();
        if (row.isEmpty() || row.startsWith('#'))
            continue;
        if (++rows > mostBoxes) {
            reject(tr("more rows than the limit of %1").arg(mostBoxes), line);
            break;
        }
        readRow(row, line, names, imageSize);
    }
}

void YoloFile::remark(const QString& what, int line) {
    m_labels.remark(what, tr("line %1").arg(line));
}

void YoloFile::reject(const QString& why, int line) {
    m_labels.reject(tr("%1; the row was skipped").arg(why), tr("line %1").arg(line));
}

void YoloFile::readRow(const QString& row, int line, const QStringList& names, QSize imageSize) {
    // A comma separates fields where the row has decimal points, and is the decimal mark otherwise.
    static const QRegularExpression separators("[ ,;]+");
    const bool decimalCommas = row.contains(',') && !row.contains('.');
    const QStringList fields = (decimalCommas ? QString(row).replace(',', '.') : row)
                                   .split(separators, Qt::SkipEmptyParts);
    QList<double> values;
    for (const QString& field : fields) {
        bool isNumber = false;
        values.append(field.toDouble(&isNumber));
        if (!isNumber || !std::isfinite(values.last()))
            return reject(tr("a value is not a number"), line);
    }
    const bool polygon = values.size() >= 7 && values.size() % 2 == 1;
    if (!polygon && values.size() != 5 && values.size() != 6)
        return reject(tr("%1 values instead of 5").arg(values.size()), line);
    if (values[0] < 0 || values[0] > 1e6 || values[0] != std::floor(values[0]))
        return reject(tr("%1 is not a class id").arg(values[0]), line);

    const Box whole = polygon ? boundsOf(values.mid(1))
                              : Box::fromCentre(values[1], values[2], values[3], values[4]);
    if (std::max({whole.centreX(), whole.centreY(), whole.width(), whole.height()}) > 2)
        return reject(tr("the values look like pixels, not fractions of the image"), line);
    const Box inside = whole.clipped({0, 0, 1, 1});
    if (whole.width() <= 0 || whole.height() <= 0 || inside.area() <= 0)
        return reject(tr("the box has no area inside the image"), line);

    if (decimalCommas)
        remark(tr("decimal commas were read as points"), line);
    if (polygon)
        remark(tr("a polygon was read as its bounding box"), line);
    if (values.size() == 6)
        remark(tr("a sixth column was ignored"), line);
    if (std::max({-whole.x1, -whole.y1, whole.x2 - 1, whole.y2 - 1}) > 0.002)
        remark(tr("a box past the image's edge was clipped"), line);
    const auto id = static_cast<int>(values[0]);
    if (id >= names.size()) {
        m_labels.unnamedIds.insert(id);
        remark(tr("class id %1 has no name").arg(id), line);
    }
    m_labels.boxes.push_back({{},
                              names.value(id, QString::number(id)),
                              toThousandths(inside.scaled(imageSize.width(), imageSize.height()))});
    // A sixth column makes other readers drop the image, so it does not survive a save.
    m_rows.append(fields.mid(1, polygon ? -1 : 4).join(' '));
}

QByteArray YoloFile::rewritten(const LabelBoxes& boxes, const QStringList& names,
                               QSize imageSize) const {
    QString text;
    size_t next = 0; // rows mostly keep their order, so the search starts after the last one found
    const LabelBoxes& own = m_labels.boxes;
    for (const LabelBox& label : boxes) {
        const Box& box = label.box;
        QString numbers;
        for (size_t tried = 0; tried < own.size() && numbers.isEmpty(); ++tried) {
            const size_t i = (next + tried) % own.size();
            if (sameInFile(own[i].box, box, imageSize)) {
                numbers = m_rows[static_cast<qsizetype>(i)];
                next = i + 1;
            }
        }
        if (numbers.isEmpty())
            numbers = QString::asprintf("%.6f %.6f %.6f %.6f", box.centreX() / imageSize.width(),
                                        box.centreY() / imageSize.height(),
                                        box.width() / imageSize.width(),
                                        box.height() / imageSize.height());
        const qsizetype named = names.indexOf(label.label);
        text += QString::number(named >= 0 ? named : label.label.toInt()) + ' ' + numbers + '\n';
    }
    return text.toUtf8();
}

} // namespace fvrt
