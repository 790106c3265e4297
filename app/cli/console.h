#pragma once

#include "dataset/error.h"

#include <QElapsedTimer>
#include <QJsonObject>

#include <optional>
#include <vector>

// Results go to standard output; messages and progress go to standard error.
namespace fvrt {

void print(const QString& line);
void print(const QJsonObject& json);
/// The first column is aligned left and the others right.
void printTable(const QList<QStringList>& rows);
/// To one decimal.
QString rounded(const QJsonValue& number);
/// Null for no value.
QJsonValue jsonOf(std::optional<double> value);
void say(const QString& line);
void say(const std::vector<Problem>& problems);

/// A bar that redraws itself on a terminal, and is a line every 15 seconds in a log.
class ProgressBar {
public:
    ProgressBar() { m_clock.start(); }
    ~ProgressBar();
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;

    void show(double share, const QString& text);
    /// Always true, to suit the jobs' Progress callback.
    bool count(const QString& what, int done, int total);

private:
    QElapsedTimer m_clock;
    bool m_drawn = false;
};

} // namespace fvrt
