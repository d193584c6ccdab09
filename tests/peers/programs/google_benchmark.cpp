// It repeats its work until the clock says that enough time has passed.
#include <benchmark/benchmark.h>

#include <string>

static void copy_string(benchmark::State &state)
{
    const std::string text(100, 'x');

    while (state.KeepRunning()) {
        std::string copy(text);

        benchmark::DoNotOptimize(copy);
    }
}

BENCHMARK(copy_string);
BENCHMARK_MAIN();
