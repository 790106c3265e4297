#include "app/cli/console.h"

#include <QJsonDocument>
#include <unistd.h>

#include <iostream>

namespace fvrt {
namespace {

const char* clearLine() {
    return isatty(STDERR_FILENO) != 0 ? "\r\x1b[K" : "";
}

} // namespace

void print(const QString& line) {
    std::cout << line.toStdString() << std::endl;
}

void print(const QJsonObject& json) {
    print(QString::fromUtf8(QJsonDocument(json).toJson(QJsonDocument::Compact)));
}

void printTable(const QList<QStringList>& rows) {
    QList<qsizetype> widths(rows.value(0).size(), 0);
    for (const QStringList& row : rows)
        for (int i = 0; i < row.size(); ++i)
            widths[i] = std::max(widths[i], row[i].size());
    for (const QStringList& row : rows) {
        QString line = row.first().leftJustified(widths.first());
        for (int i = 1; i < row.size(); ++i)
            line += row[i].rightJustified(widths[i] + 2);
        print(line);
    }
}

QString rounded(const QJsonValue& number) {
    return QString::number(number.toDouble(), 'f', 1);
}

QJsonValue jsonOf(std::optional<double> value) {
    return value ? QJsonValue(*value) : QJsonValue();
}

void say(const QString& line) {
    std::cerr << clearLine() << line.toStdString() << '\n';
}

void say(const std::vector<Problem>& problems) {
    for (const Problem& problem : problems)
        say(problem.file + ": " + problem.message);
}

ProgressBar::~ProgressBar() {
    if (m_drawn)
        std::cerr << clearLine();
}

void ProgressBar::show(double share, const QString& text) {
    const bool terminal = *clearLine() != 0;
    if (!m_clock.hasExpired(terminal ? 100 : 15000))
        return;
    m_clock.restart();
    m_drawn = true;
    constexpr int width = 20;
    const QString bar = QString(qRound(share * width), '#').leftJustified(width, '-');
    std::cerr << clearLine() << ('[' + bar + "] " + text).toStdString() << (terminal ? "" : "\n");
}

bool ProgressBar::count(const QString& what, int done, int total) {
    show(1.0 * done / total, QString("%1 %2/%3").arg(what).arg(done).arg(total));
    return true;
}

} // namespace fvrt
