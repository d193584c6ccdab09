// iostreams, containers, static constructors and exceptions.
#include <iomanip>
#include <iostream>
#include <map>
#include <sstream>
#include <stdexcept>

static const std::map<std::string, int> values = {{"one", 1}, {"two", 2}};

int main()
{
    std::istringstream words("one two three");

    for (std::string word; words >> word;) {
        try {
            std::cout << std::setw(6) << values.at(word) / 3.0 << '\n';
        } catch (const std::out_of_range &) {
            std::cerr << "no " << word << std::endl;
        }
    }
}
