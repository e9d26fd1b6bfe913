/* Keeps OpenCV from starting threads and from printing while we use it, in a program that may use
 * OpenCV too.
 *
 * Each of our threads has a picture of its own, so OpenCV's threads would only be in the way. But
 * their count belongs to the whole process, and cv::setNumThreads() is not safe while another
 * thread works. So we leave it alone and rely on this: OpenCV spreads one parallel loop at a time
 * over its threads, and runs every loop that starts meanwhile on the thread that started it. A
 * thread of ours sleeps inside such a loop for as long as any detector is open. */
#ifndef NCG_FACE_MODULES_OPENCV_GUEST_HPP
#define NCG_FACE_MODULES_OPENCV_GUEST_HPP

#include <future>
#include <memory>
#include <mutex>
#include <opencv2/core/utility.hpp>
#include <opencv2/core/utils/logger.hpp>
#include <thread>

namespace ncg
{

class OpenCvGuest
{
  public:
    /* The first guest starts the sleeping thread, and the last ends it. */
    OpenCvGuest()
    {
        const std::lock_guard<std::mutex> lock(mutex);
        if (guests == 0) {
            arrive();
        }
        guests++;
    }

    ~OpenCvGuest()
    {
        const std::lock_guard<std::mutex> lock(mutex);
        if (--guests == 0) {
            depart();
        }
    }

    OpenCvGuest(const OpenCvGuest &) = delete;
    OpenCvGuest &operator=(const OpenCvGuest &) = delete;

  private:
    struct Stay {
        std::promise<void> asleep, over;
        std::thread sleeper;
        cv::utils::logging::LogLevel hosts_log_level;
    };

    static void arrive()
    {
        auto begun = std::make_unique<Stay>();
        std::future<void> is_asleep = begun->asleep.get_future();
        begun->sleeper = std::thread([self = begun.get(), is_over = begun->over.get_future()] {
            cv::parallel_for_(cv::Range(0, 1), [&](const cv::Range &) {
                self->asleep.set_value();
                is_over.wait();
            });
        });
        is_asleep.wait();
        begun->hosts_log_level =
            cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
        stay = begun.release();
    }

    static void depart()
    {
        cv::utils::logging::setLogLevel(stay->hosts_log_level);
        stay->over.set_value();
        stay->sleeper.join();
        delete stay;
    }

    static inline std::mutex mutex;
    static inline int guests;
    static inline Stay *stay; /* a bare pointer, since the program may exit while we search */
};

} // namespace ncg

#endif
