// Each container adds the numbers from 0 to 999, or else says which one did not.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <functional>
#include <iostream>
#include <list>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

namespace
{
constexpr int count = 1000;

struct alignas(128) Shape {
    virtual ~Shape() = default;
    virtual int sides() const = 0;
};

struct Square : Shape {
    int sides() const override
    {
        return 4;
    }
};

std::vector<int> numbers;
size_t index_to_read;

template <class Container> int sum_through()
{
    const Container copy(numbers.begin(), numbers.end());

    return std::accumulate(copy.begin(), copy.end(), 0);
}

template <class Map> int sum_by_name()
{
    static Map map;
    int sum = 0;

    for (const int number : numbers)
        map["a rather long key, number " + std::to_string(number)] += number;
    for (const auto &entry : map)
        sum += entry.second;
    return sum;
}
} // namespace

extern "C" void workload_setup(int argc, char **argv)
{
    for (int number = count - 1; number >= 0; number--)
        numbers.push_back(number);
    index_to_read = argc > 1 ? strtoul(argv[1], nullptr, 10) : 0;
}

extern "C" void workload_run()
{
    const std::shared_ptr<Shape> shape = std::make_shared<Square>();
    const std::function<std::optional<int>()> sides = [shape] { return shape->sides(); };

    std::stable_sort(numbers.begin(), numbers.end());
    printf("%d %d %d %d %d %d %d\n", numbers.at(index_to_read), sum_through<std::list<int>>(),
           sum_through<std::deque<int>>(), sum_through<std::set<int>>(),
           sum_by_name<std::map<std::string, int>>(),
           sum_by_name<std::unordered_map<std::string, int>>(), sides().value());
}
