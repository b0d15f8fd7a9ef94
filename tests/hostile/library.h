// Every kind of crossing. The code is well-behaved for null and for any value, so a crash is the binding's fault.
// A parameter is named after the value in values.GOOD that suits it, and `check` reads all that an object points to.
#pragma once
#include <array>
#include <chrono>
#include <complex>
#include <cstdint>
#include <cstring>
#include <deque>
#include <filesystem>
#include <functional>
#include <istream>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <ostream>
#include <set>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <variant>
#include <vector>

using Sum = unsigned long;
inline Sum sum(std::string_view text) { Sum s = 0; for (unsigned char c : text) s += c; return s; }

enum Flag { Low = 1, High = 2 };
enum class Colour : unsigned char { red, green };
struct Plain { int n = 1; double x = 2; Sum check() const { return n; } };
struct Item {
    std::string text = "long enough to be on the heap";
    Plain plain;
    Sum check() const { return sum(text) + plain.n; }
};
struct Number {
    std::vector<int> digits;
    Number(int n = 0) : digits(3, n) {}
    Number(const Item& item) : digits(1, int(item.check())) {}
    Sum check() const { return digits.empty() ? 0 : digits[0]; }
};
struct Shape {
    Item item;
    virtual ~Shape() = default;
    virtual int area(int n) const { return n; }
    virtual std::string name() const { return item.text; }
    virtual void notify(Item& item) { item.check(); }
    virtual Item* pick() { return &item; }
    virtual const char* label() const { return "shape"; }
    virtual std::vector<int> sides() const { return {1}; }
    Sum check() const { return item.check(); }
    Sum run(int n) { return Sum(area(n)) + sum(name()) + check(); }
};
using Step = std::function<int(int)>;
using CStep = int (*)(int);

namespace numbers {
inline Sum narrow(int8_t n, uint8_t n2, int16_t n3, uint16_t n4) { return Sum(n) + n2 + n3 + n4; }
inline Sum wide(int n, unsigned n2, long long n3, unsigned long long n4) { return Sum(n) + n2 + n3 + n4; }
inline int one(int n) { return n; }
inline double reals(float x, double x2, long double x3) { return x + x2 + (x3 > 0); }
inline bool truth(bool yes) { return !yes; }
inline char32_t letters(char letter, wchar_t letter2, char16_t letter3, char32_t letter4) { return letter4 ^ letter ^ letter2 ^ letter3; }
inline int defaults(int n = 1, double x = 2, const std::string& text = "three") { return n ^ (x > 0) ^ sum(text); }
inline int pick(int n) { return n; }
inline int pick(double x) { return x > 0; }
inline int pick(const Item& item, int n) { return item.check() ^ n; }
inline int pick(std::string_view text, double x) { return sum(text) ^ (x > 0); }
inline Flag flags(Flag flag, int n) { return n ? flag : Low; }
inline Colour colours(Colour colour) { return colour; }
}

namespace text {
inline std::string string(std::string text, const std::string& text2) { return text + text2; }
inline std::string_view view(std::string_view text, int n) { return n ? text : ""; }
inline const char* c_string(const char* text, double x) { return x && text && sum(text) ? text : nullptr; }
inline std::wstring wide(const std::wstring& text, const wchar_t* text2) { return text + (text2 ? text2 : L""); }
inline std::u16string utf16(std::u16string text) { return text; }
inline std::u32string utf32(std::u32string_view text, double x) { return std::u32string(x ? text : U""); }
inline std::filesystem::path path(const std::filesystem::path& path, const Item& item) { return path / item.text; }
struct Label {
    const char* text = nullptr;
    std::string_view view;
    void set(const char* text) { this->text = text; }
    Sum check() const { return sum(view) + (text ? sum(text) : 0); }
};
}

namespace objects {
inline Item by_value(Item item, int n) { item.plain.n = n; return item; }
inline Item& by_reference(Item& item, int n) { item.plain.n = n; return item; }
inline const Item& by_const(double x, const Item& item) { x += item.check(); return item; }
inline Item* by_pointer(Item* item, int n) { if (item) item->plain.n = n; return item; }
inline Item moved(Item&& item, int n) { item.plain.n = n; return std::move(item); }
inline Plain small(Plain plain, Plain* plain2, const Plain& plain3, int n) { if (plain2) plain2->n = plain3.n ^ n; return plain; }
inline Sum converted(const Item& item, const Number& n, Number item2) { return item.check() + n.check() + item2.check(); }
inline bool untyped(void* item, const void* data) { return item == data; }
struct Left : virtual Item { int left = 1; virtual ~Left() = default; };
struct Right : virtual Item { int right = 2; virtual ~Right() = default; };
struct Both : Left, Right { Right* as_right(int n) { right = n; return this; } };
struct Keeper {
    Keeper(Item* item = nullptr, int n = 0) : held(item), n(n) {}
    void hold(Item* item, int n) { held = item; this->n = n; }
    Item* get() const { return held; }
    static Sum twice(const Item& item, int n) { return item.check() * n; }
    Sum check() const { return held ? held->check() : n; }
private:
    Item* held;
    int n;
    std::string name;
};
struct Failure : std::runtime_error {
    Failure(const std::string& text = "failed") : runtime_error(text) {}
    Item item;
    Sum check() const { return item.check(); }
};
inline void fail(const Item& item, int n) {
    if (n == 0) throw item;
    if (n < 0) throw Failure(item.text);
    if (n > 100) throw n;
}
}

namespace buffers {
class Slice {
    const int* start = nullptr;
    size_t length = 0;
    friend Sum slice(Slice, int);
public:
    Slice() = default;
    Slice(const int* ints, size_t n) : start(ints), length(ints ? n : 0) {}
};
inline Sum slice(Slice ints, int n) { return Sum(n) + (ints.length ? ints.start[ints.length - 1] : 0); }
inline Sum read(const int* ints, size_t n) { Sum s = 0; while (ints && n--) s += ints[n]; return s; }
inline void write(double* doubles, int n, double x) { for (int i = 0; doubles && i < n; ++i) doubles[i] = x; }
inline Sum raw(const void* data, size_t n) { return data ? sum({(const char*)data, n}) : 0; }
inline Sum span(std::span<const int> ints, int n) { Sum s = n; for (int i : ints) s += i; return s; }
inline void fill(std::span<double> doubles, double x) { for (double& d : doubles) d = x; }
inline std::span<int> tail(std::span<int> ints, int n) { return ints.subspan(n && !ints.empty()); }
inline Sum bytes(std::span<unsigned char> data, int n) { Sum s = n; for (int i : data) s += i; return s; }
inline Sum items(std::span<const Item> items, int n) { Sum s = n; for (auto& i : items) s += i.check(); return s; }
inline Sum fixed(const int (&ints)[3], int n) { return Sum(ints[2]) + n; }
}

namespace containers {
inline std::vector<int> vector(const std::vector<int>& row, const Item& item) { item.check(); return row; }
inline std::vector<Item> objects(const Item& item, std::vector<Item> items) { items.push_back(item); return items; }
inline Sum pointers(const std::vector<Item*>& items, int n) { Sum s = n; for (auto* i : items) s += i ? i->check() : 0; return s; }
inline Sum views(const std::vector<std::string_view>& texts, int n) { Sum s = n; for (auto t : texts) s += sum(t); return s; }
inline std::vector<bool> bits(std::vector<bool> row) { return row; }
inline std::list<std::deque<double>> nested(std::list<std::deque<double>> rows) { return rows; }
inline std::array<int, 3> array(std::array<int, 3> row) { return row; }
inline std::set<int> set(std::set<int> row, std::multiset<int> row2) { row.merge(row2); return row; }
inline std::map<std::string, int> map(const Item& item, std::map<std::string, int> table) { table[item.text]; return table; }
inline Sum listed(std::initializer_list<int> row) { Sum s = 0; for (int i : row) s += i; return s; }
inline std::optional<Item> optional(std::optional<Item> item, std::optional<int> n) { return n ? item : std::nullopt; }
using Choice = std::variant<std::monostate, int, std::string, Item, std::vector<int>>;
inline Choice variant(Choice item, Choice n) { return n.index() ? item : n; }
inline std::pair<Item, int> pair(std::pair<Item, int> entry) { return entry; }
inline std::tuple<Item, int> tuple(const std::tuple<Item, int>& entry, int n) { return n ? entry : std::tuple<Item, int>(); }
inline std::complex<float> complex(std::complex<float> x) { return x; }
inline std::chrono::nanoseconds duration(std::chrono::nanoseconds x) { return x; }
inline std::chrono::hours hours(std::chrono::hours x) { return x; }
inline std::chrono::system_clock::time_point time(std::chrono::system_clock::time_point date) { return date; }
}

namespace views {
struct Sequences {
    std::vector<int> row{1, 2, 3};
    std::vector<Item> items{3};
    std::vector<bool> bits{true, false};
    std::deque<std::string> texts{"a", "b"};
    std::list<Plain> plains{3};
    std::vector<std::vector<int>> rows{{1, 2}, {3}};
    std::array<Item, 2> two;
    std::vector<std::shared_ptr<Item>> shares{nullptr, std::make_shared<Item>()};
    Sum check() const { Sum s = 0; for (auto& i : items) s += i.check(); for (auto& i : shares) s += i ? i->check() : 0; return s; }
};
struct Tables {
    std::map<std::string, int> table{{"a", 1}};
    std::unordered_map<int, Item> by_number{{1, {}}, {2, {}}};
    std::set<int> set{1, 2};
    std::multimap<int, int> many{{1, 2}};
    Sum check() const { Sum s = 0; for (auto& i : by_number) s += i.second.check(); return s; }
};
struct Owners {
    Owners() { owned.push_back(std::make_unique<Item>()); owned.push_back(std::make_unique<Item>()); }
    Owners(const Owners&) = delete;
    std::vector<std::unique_ptr<Item>> owned;
    Sum check() const { Sum s = 0; for (auto& i : owned) s += i ? i->check() : 0; return s; }
};
}

namespace outputs {
inline void number(int& cell, double* cell2, int n) { cell = n; if (cell2) *cell2 = n; }
inline void string(std::string& cell, int n) { cell += std::to_string(n); }
inline void text(const char** cell) { if (cell) *cell = "text"; }
inline void pointer(Item** cell, Item& item, int n) { if (cell && n) *cell = &item; }
inline void shared(std::shared_ptr<Item>& cell, int n) { if (n) cell = std::make_shared<Item>(); }
inline void unique(std::unique_ptr<Item>& cell, int n) { if (n) cell = std::make_unique<Item>(); }
inline void colour(Colour& cell) { cell = Colour::green; }
inline void grow(std::vector<int>& row, int n) { row.push_back(n); }
inline void note(std::map<std::string, int>* table, int n) { if (table) (*table)["n"] = n; }
inline void grow_after(std::vector<int>& row, int& cell, const Step& step) { if (step) row.push_back(cell = step(1)); }
}

namespace smart_pointers {
inline std::unique_ptr<Item> unique(std::unique_ptr<Item> item, int n) { if (item) item->plain.n = n; return item; }
inline Sum two(std::unique_ptr<Item> item, std::unique_ptr<Item> item2) { return (item ? item->check() : 0) + (item2 ? item2->check() : 0); }
inline Sum beside(std::unique_ptr<Item> item, const Item& item2) { return item2.check() + !item; }
inline Sum lent(const std::unique_ptr<Item>& item, int n) { return item ? item->check() : n; }
inline Sum small(std::unique_ptr<Plain> plain, int n) { return plain ? plain->check() : n; }
inline Sum several(std::vector<std::unique_ptr<Item>> items, int n) { Sum s = n; for (auto& i : items) s += i ? i->check() : 0; return s; }
inline std::shared_ptr<Item> shared(std::shared_ptr<Item> item, int n) { if (item) item->plain.n = n; return item; }
inline std::weak_ptr<Item> weak(std::weak_ptr<Item> item, int n) { if (auto i = item.lock()) i->plain.n = n; return item; }
inline Sum subclass(std::unique_ptr<Shape> shape, std::shared_ptr<Shape> shape2) { return (shape ? shape->run(1) : 0) + (shape2 ? shape2->run(1) : 0); }
struct Holder {
    std::unique_ptr<Item> item = std::make_unique<Item>();
    std::shared_ptr<Item> item2 = std::make_shared<Item>();
    std::weak_ptr<Item> item3;
    Sum check() const { auto third = item3.lock(); return (item ? item->check() : 0) + (item2 ? item2->check() : 0) + (third ? third->check() : 0); }
};
}

namespace callbacks {
inline Sum function(const Item& item, const Step& step, std::string_view text) { Sum s = step ? step(1) : 0; return s + item.check() + sum(text); }
inline Sum pointer(Item* item, CStep step) noexcept { Sum s = step ? step(1) : 0; return s + (item ? item->check() : 0); }
inline Sum buffer(std::span<const int> ints, Step step) { Sum s = step ? step(1) : 0; for (int i : ints) s += i; return s; }
inline Sum lend(std::function<void(Item&, std::vector<int>&, int&, std::string&)> step) {
    Item item; std::vector<int> row{1}; int n = 0; std::string text;
    if (step) step(item, row, n, text);
    return item.check() + row.size() + n + sum(text);
}
inline Sum gives_object(std::function<Item()> make) { return make ? make().check() : 0; }
inline Sum gives_pointer(std::function<Item*()> make) { Item* item = make ? make() : nullptr; return item ? item->check() : 0; }
inline Sum gives_unique(std::function<std::unique_ptr<Item>()> make) { auto item = make ? make() : nullptr; return item ? item->check() : 0; }
inline Sum gives_text(const char* (*say)()) { const char* text = say ? say() : nullptr; return text ? sum(text) : 0; }
inline Step same(Step step) { return step; }
inline CStep native() { return [](int n) { return n; }; }
struct Button {
    Item item;
    Step step = [](int n) { return n; };
    CStep step2 = native();
    Sum press(Step step) { Sum s = step ? step(1) : 0; return s + item.check(); }
    Sum store_and_press(Step step) { this->step = step; return check(); }
    Sum check() const { Step copy = step; Sum s = copy ? copy(1) : 0; s += step2 ? step2(1) : 0; return s + item.check(); }
};
}

namespace overrides {
struct Square : Shape { int area(int n) const override { return n ^ 1; } };
inline Sum run(Shape& shape, const Item& item, int n) { Sum s = shape.run(n); return s + item.check(); }
inline Sum notify(Shape* shape) { Item item; if (shape) shape->notify(item); return item.check() + (shape ? shape->check() : 0); }
inline Sum pick(Shape& shape) { Item* item = shape.pick(); return item ? item->check() : 0; }
inline Sum label(const Shape& shape) { const char* text = shape.label(); return text ? sum(text) : 0; }
inline std::vector<int> sides(const Shape& shape) { return shape.sides(); }
inline Shape* same(Shape* shape) { return shape; }
}

namespace streams {
inline Sum write(std::ostream& out, const Item& item, int n) { out << n << std::flush << item.text << std::endl; return item.check(); }
inline Sum read(std::istream& source, const Item& item) { std::string word; source >> word; source.unget(); return sum(word) + item.check(); }
inline Sum seek(std::istream* source, long n) { if (!source) return 0; source->seekg(n); return source->get(); }
}

namespace operators {
struct Bag {
    auto begin() { return items.begin(); }
    auto end() { return items.end(); }
    size_t size() const { return items.size(); }
    Item& operator[](size_t n) { return items.at(n); }
private:
    std::vector<Item> items{3};
};
struct Money {
    Item item;
    Money operator+(const Money& other) const { return other.item.check() ? *this : other; }
    Money& operator+=(int n) { item.plain.n = n; return *this; }
    Money operator-() const { return *this; }
    friend Money operator*(double x, const Money& other) { return x ? other : Money(); }
    bool operator==(const Money& other) const { return item.text == other.item.text; }
    auto operator<=>(const Money& other) const { return item.text <=> other.item.text; }
    Money& operator++() { return *this; }
    Sum operator()(int n, double x) const { return item.check() + n + (x > 0); }
    Item* operator->() { return &item; }
    Item& operator*() { return item; }
    int& operator[](int n) { if (n < 0) throw std::out_of_range("negative"); return item.plain.n; }
    explicit operator bool() const { return item.check(); }
    explicit operator double() const { return item.check(); }
    friend std::ostream& operator<<(std::ostream& out, const Money& money) { return out << money.item.text; }
    Sum check() const { return item.check(); }
};
}

namespace fields {
inline int n = 1;
inline std::string text;
inline Item* item = nullptr;
inline int row[3];
struct Scalars {
    int n; float x; bool yes; char letter; Flag flag; Colour colour;
    unsigned n2 : 3; int n3 : 5; long long n4 : 63; bool yes2 : 1;
    union { int n5; float x2; };
    static inline short n6 = 0;
};
struct __attribute__((packed)) Packed { char letter; int n; double x; };
struct Arrays { int row[3]; char text[8]; double rows[2][2]; Item items[2]; Colour colours[2]; Sum check() const { return items[1].check(); } };
struct Parts {
    Item item;
    Item* item2 = nullptr;
    std::string text;
    std::span<const int> ints;
    std::optional<Item> item3 = Item();
    containers::Choice item4 = Item();
    std::pair<Item, int> entry;
    Sum check() const { Sum s = item.check() + (item2 ? item2->check() : 0) + (item3 ? item3->check() : 0); for (int i : ints) s += i; return s; }
};
}
