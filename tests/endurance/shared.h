// Safe to share between threads: nothing changes after construction but atomics, and what a lock or the GIL guards.
#include <atomic>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>
#ifdef USES_THREADS
#include <mutex>
#include <thread>
#endif

using Step = std::function<int(int)>;
inline std::atomic<long> alive, misuses;
inline long count_alive() { return alive; }
inline long count_misuses() { return misuses; }
inline bool holds_gil(long check) { return ((int (*)())check)(); }

struct Part { int n = 7; int get() const { return n; } };

class Node {
public:
    Node() { ++alive; }
    Node(const Node& other) : Node() { other.check(); }
    virtual ~Node() { check(); state = 0; --alive; }
    virtual int visit(int n) const { return n + check(); }

    // Notices use after destruction, with no sanitizer.
    int check() const { if (state != 0x600d600d || text != std::string(40, 'x')) ++misuses; return 0; }
    const Node& self() const { check(); return *this; }
    std::vector<std::string> texts() const { check(); return {text, text}; }
    void fail() const { check(); throw std::out_of_range(text); }
    int call(const Step& step, const Node& other) const { int n = step(1); return n + check() + other.check(); }
    int call_c(int (*step)(int)) const { int n = step(1); return n + check(); }
    int lend(const std::function<void(const Node&)>& step) const { Node lent; step(lent); return lent.check() + check(); }
    Part part;

private:
    std::atomic<int> state{0x600d600d};
    const std::string text = std::string(40, 'x');
};

inline int visit(const Node& node) { int n = node.visit(1); return n + node.check(); }
inline int take(std::unique_ptr<Node> node) { return node ? node->check() : 0; }
inline std::shared_ptr<Node> make_shared() { return std::make_shared<Node>(); }

class Keeper {
public:
    explicit Keeper(const Node* node) : node(node) {}
    ~Keeper() { check(); }
    int check() const { return node ? node->check() : 0; }
private:
    const Node* node;
};

// What it replaces is destroyed outside the lock, since that can enter Python.
class Mailbox {
public:
    void put(std::shared_ptr<Node> node, Step step) { Lock lock(mutex); this->node.swap(node); this->step.swap(step); }
    int deliver() const {
        std::shared_ptr<Node> node;
        Step step;
        { Lock lock(mutex); node = this->node; step = this->step; }
        return (node ? node->visit(1) : 1) * (step ? step(1) : 1);
    }
private:
#ifdef USES_THREADS
    using Lock = std::lock_guard<std::mutex>;
    mutable std::mutex mutex;
#else
    struct Lock { Lock(int) {} };
    int mutex = 0;
#endif
    std::shared_ptr<Node> node;
    Step step;
};

#ifdef USES_THREADS
inline int on_thread(const Node& node, Step step) {
    int n = 0;
    std::thread([&] { n = step(1) * node.visit(1); }).join();
    return n + node.check();
}
class Worker {
public:
    explicit Worker(Step step) : thread([step] { step(1); }) {}
    ~Worker() { thread.join(); }
private:
    std::thread thread;
};
#endif
