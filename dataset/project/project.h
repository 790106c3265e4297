#pragma once

#include "dataset/project/bookkeeper.h"

#include <QFuture>
#include <QObject>
#include <QThreadPool>

#include <deque>

namespace fvrt {

/// A folder of images with its labels, history and people, as one thread sees it. Reading costs
/// nothing; the files are its Bookkeeper's business. Images are addressed by their position, which
/// is fixed while the project is open.
class Project : public QObject {
    Q_OBJECT
public:
    using Job = std::function<void(Bookkeeper&)>;

    explicit Project(const QString& folder, Access access = Access::ReadWrite,
                     const Opening& opening = {});
    /// Finishes the jobs that wait.
    ~Project() override;

    const QString& root() const { return m_root; }
    QString name() const;
    int imageCount() const { return static_cast<int>(m_images.size()); }
    const std::vector<ImageEntry>& images() const { return m_images; }
    const ImageEntry& image(int index) const { return m_images.at(index); }
    QString imageFile(int index) const { return m_root + '/' + image(index).path; }
    /// -1 if there is none.
    int indexOf(const QString& path) const;
    Format formatOf(int index) const { return image(index).format.value_or(m_overview.format); }

    const Overview& overview() const { return m_overview; }
    const QStringList& classes() const { return m_overview.classes; }
    const std::vector<Person>& people() const { return m_overview.people; }
    /// A name that the project does not know is an annotator's.
    Person person(const QString& name) const { return personAmong(people(), name); }
    std::vector<Problem> problems() const;
    /// Throws if one was changed outside.
    void requireSoundClassLists() const;

    /// Runs a job on this thread, after those that wait. What it throws is thrown here.
    void now(const Job& job);
    /// Runs a job on another thread, after those that wait. A failure goes to failed().
    void later(Job job);
    /// The same for a change to one image. `expected` shows at once, until the outcome is known.
    void saveLater(int index, Job job, const std::function<void(ImageEntry&)>& expected = {});
    /// Finishes the jobs that wait.
    void settle();
    bool idle() const { return m_jobs.empty(); }
    bool saving() const;

    // These are the Bookkeeper's, done now.
    /// Makes the changes in `work` one durable step, or none.
    void together(const std::function<void()>& work);
    RecordStore& store();
    History history(int index);
    const ImageEntry& reload(int index);
    void indexAll();
    /// Loads again the images whose files have changed.
    void sweep();
    void refresh();
    void reportUnreadable(int index, const QString& cause);
    void repairClassLists(ClassLists::Repair how, const QString& author);
    void edit(int index, const BoxChange& change, const QString& author);
    void resolveConflict(int index, const QString& revision, const QString& author);
    void mark(int index, Mark mark, const QString& author);
    void giveVerdict(int index, VerdictKind kind, const QString& name, const QString& comment = {});
    void record(int index, const QString& type, const QJsonObject& fields);
    void setPerson(const Person& person);

Q_SIGNALS:
    void imageChanged(int index);
    void classesChanged();
    void peopleChanged();
    /// After each job.
    void worked();
    void failed(const QString& message, bool whileSaving);

private:
    struct Waiting {
        Job job;
        int image = -1;
    };

    void startNext();
    void finishFirst();
    void collect();

    QString m_root;
    Bookkeeper m_books; ///< belongs to the running job while there is one
    std::vector<ImageEntry> m_images;
    mutable QHash<QString, int> m_indexes; ///< filled when it is first needed
    Overview m_overview;
    std::deque<Waiting> m_jobs; ///< the first may be running
    std::optional<QFuture<QString>> m_running;
    int m_callers = 0; ///< calls of now() that have not returned
    QThreadPool m_pool;
};

} // namespace fvrt
