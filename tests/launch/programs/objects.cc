// As state.c, for what C++ adds.
#include <iostream>
#include <stdexcept>
#include <thread>

#include "scenario.h"

namespace
{

struct Announcer {
    explicit Announcer(const char *name) : name(name)
    {
        std::cout << "constructed " << name << '\n';
    }
    ~Announcer()
    {
        std::cout << "destroyed " << name << " of " << rank << '\n';
    }
    const char *name;
};

const Announcer global("global");

} // namespace

template <typename T> struct Counter {
    static T value;
};
template <typename T> T Counter<T>::value;

inline int &in_function()
{
    static int value;
    return value;
}

static void statics()
{
    thread_local const Announcer per_thread("thread_local");
    static const Announcer local("local");
    Counter<long>::value += rank;
    in_function() += rank;
    take_turns();
    std::cout << Counter<long>::value << ' ' << in_function() << '\n';
}

static void streams()
{
    std::ios::sync_with_stdio(false);
    std::cout.precision(rank + 2);
    std::cout << (rank == 1 ? std::hex : std::dec);
    if (rank == 2)
        std::cout.setstate(std::ios::failbit);
    take_turns();
    std::cout << 3.14159265 << ' ' << 255 << std::endl;
}

static void exceptions()
{
    try {
        const Announcer unwound("unwound");
        throw std::runtime_error(std::to_string(rank));
    } catch (const std::exception &error) {
        std::cout << error.what() << '\n';
    }
}

static void threads()
{
    srand(static_cast<unsigned>(rank) + 2);
    std::thread([] { std::cout << rand() << '\n'; }).join();
}

// Were the critical section shared, the first rank in it would wait for the others forever.
static void openmp()
{
    srand(static_cast<unsigned>(rank) + 2);
    int sum = 0;
#pragma omp parallel num_threads(2) reduction(+ : sum)
    sum += rand() % 1000;
#pragma omp critical
    take_turns();
    std::cout << sum << '\n';
}

static void wide()
{
    std::wcout << L"wide\n";
}

int main(int argc, char **argv)
{
    static const scenario scenarios[] = {{"statics", statics},
                                         {"streams", streams},
                                         {"exceptions", exceptions},
                                         {"threads", threads},
                                         {"openmp", openmp},
                                         {"wide", wide},
                                         {}};
    return play(argc, argv, scenarios);
}
