#pragma once

#include "dataset/project/project.h"

#include <QJsonObject>
#include <QTemporaryDir>

namespace fvrt::test {

/// A scratch folder. Constructing the first one also moves settings, databases and caches out of
/// the user's home.
class Sandbox {
public:
    Sandbox();

    QString path(const QString& name = {}) const;
    void write(const QString& name, const QByteArray& bytes) const;
    QByteArray read(const QString& name) const;
    void addImage(const QString& name, QSize size = {200, 100}) const;
    /// Generated scenes with their labels, as scene-1.jpg and so on; the last `unlabelled` have
    /// none.
    void addScenes(int count, int unlabelled = 0) const;
    void copyFrom(const QString& folder) const;
    /// The bytes of every file, hidden ones too.
    QMap<QString, QByteArray> snapshot() const;

private:
    QTemporaryDir m_folder;
    QString m_root;
};

/// A path in the source tree's tests/.
QString fixture(const QString& name);
/// A path in the reference data, which is not part of the repository; empty where it is absent.
QString referenceData(const QString& name);

/// Draws a box and returns its id.
QString addBox(Project& project, int index, const QString& label, const Box& box,
               const QString& author = "A", bool occluded = false);

struct Outcome {
    int status = -1;
    QString out;
    QString err;

    QJsonObject json() const;
};
/// Runs the built `fvrt` without a display.
Outcome runFvrt(const QStringList& arguments);

/// Makes the workers that this process starts see the five simulated GPUs, or only the machine's
/// own.
void simulateGpus(bool simulated);
/// The processes that were given this run folder, oldest first.
QList<int> workersOf(const QString& runFolder);

/// The message of what `work` throws, or empty.
QString failureOf(const std::function<void()>& work);

} // namespace fvrt::test
