#pragma once

#include "dataset/project/project.h"

#include <QElapsedTimer>
#include <QTimer>

namespace fvrt {

/// An open project and the person working on it. Keeps the project indexed and up to date in the
/// background, and is where failures are announced.
class Session : public QObject {
    Q_OBJECT
public:
    explicit Session(const QString& folder, const Opening& opening = {});

    Project& project() { return m_project; }
    Person person() const { return m_project.person(m_person); }
    void setPerson(const QString& name);

    /// Runs `work`. If it throws, announces the failure and returns false.
    bool attempt(const std::function<void()>& work);
    /// Looks for changes made by other programs without waiting for the next turn.
    void sweepSoon();

    /// Names one of this user's settings for this project.
    QString settingsKey(const char* name) const;

    /// A class's place, which gives it its colour and its number key. It stays the same whatever
    /// happens to the other classes.
    int placeOf(const QString& name) const { return static_cast<int>(m_places.indexOf(name)); }
    /// Empty if no class has that place.
    QString classAt(int place) const;
    /// To be called before a class is renamed.
    void passOnPlace(const QString& from, const QString& to);

Q_SIGNALS:
    void personAboutToChange();
    void personChanged();
    void failed(const QString& message);
    /// Something that went well, and perhaps a button's text and what it does.
    void informed(const QString& message, const QString& offer = {},
                  const std::function<void()>& act = {});
    /// The list of images has changed; `path` is the one to show.
    void reopeningRequested(const QString& path);
    /// At most a few times a second while images change; for views of the whole project.
    void contentChanged();
    void runsChanged();

private:
    void workInBackground();
    void placeClasses();

    std::atomic<bool> m_sweeping = false; ///< outlives the project, whose jobs set it
    Project m_project;
    QString m_person;
    QStringList m_places;
    QTimer m_background;
    QElapsedTimer m_sinceSweep;
    QTimer m_settle;
    QString m_lastBackgroundFailure;
};

} // namespace fvrt
