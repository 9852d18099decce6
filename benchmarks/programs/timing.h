// How the benchmarks' programs time a launch, and make their test data.
#pragma once
#include <time.h>
#include <unistd.h>

#include <cmath>
#include <cstdint>
#include <fstream>
#include <string>

#include "../../examples/host.h"

inline double Seconds(clockid_t clock)
{
    timespec time = {};
    clock_gettime(clock, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

// The time of day, or under `run.py --cpu` the CPU time of this program and of the machine, which has the same parent.
inline double Now()
{
    if (!std::getenv("BENCHMARK_CPU_TIME")) return Seconds(CLOCK_MONOTONIC);
    const std::string parent = std::to_string(getppid());
    std::ifstream siblings("/proc/" + parent + "/task/" + parent + "/children");
    double total = 0;
    clockid_t clock;
    for (pid_t pid; siblings >> pid;) total += clock_getcpuclockid(pid, &clock) == 0 ? Seconds(clock) : 0;
    return total;
}

// Prints the time of each round, from the launch to the end of the wait.
template <typename Launch> void Time(Session& session, int rounds, Launch launch, const char* name = "seconds")
{
    for (int round = 0; round < rounds; ++round) {
        const double start = Now();
        launch();
        session.Wait();
        std::printf("%s=%g\n", name, Now() - start);
    }
}

class Random {
public:
    uint32_t Below(uint32_t limit)
    {
        state_ = state_ * 6364136223846793005u + 1442695040888963407u;
        return (state_ >> 33) % limit;
    }
    // Spread evenly over -2 to 2.
    template <typename T> std::vector<T> Values(size_t count)
    {
        std::vector<T> values(count);
        for (T& value : values) value = static_cast<T>(Below(1 << 20) / float(1 << 18) - 2);
        return values;
    }

private:
    uint64_t state_ = 1;
};

inline bool Near(float got, float wanted, float tolerance) { return std::fabs(got - wanted) <= tolerance * (1 + std::fabs(wanted)); }
