#include "core/plan.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>

#include "core/buffer.hpp"

namespace cogdiag {
namespace {

constexpr size_t kTableBudget = 200000;  // Divided by the items, the most doubles in a leaf.

// A plan before it has columns: a leaf's factors, or an inner node's children.
struct Draft {
    Profile skills = 0;  // Those that vary between tiles.
    std::vector<size_t> factors;
    std::vector<Draft> children;
    size_t cost = 0;  // Tiles touched per examinee, below this node.
};

class Planner {
  public:
    Planner(const Structure& structure, std::span<const uint8_t> radix, size_t n_rows, Plan& plan)
        : structure_(structure),
          radix_(radix),
          plan_(plan),
          n_tiles_(divide_up(structure.classes().size(), plan.tile)) {
        // Building and folding a row costs about as much as using it twice, and tables should stay in cache.
        leaf_rows_ = std::clamp<size_t>(n_rows / 12, 4, 256);
        leaf_size_ = kTableBudget / (plan.n_items + 1);
        // In a full list, tiles differ in the skills above the lowest few. Elsewhere any skill may differ.
        const bool full = structure.classes().back() + 1 == structure.classes().size();
        tile_skills_ = n_tiles_ == 1 ? 0 : ~static_cast<Profile>(full ? plan.tile - 1 : 0);
    }

    void plan() {
        std::vector<size_t> factors;
        for (size_t f = 0; f < radix_.size(); ++f) {
            if (radix_[f] > 0) factors.push_back(f);
        }
        std::vector<uint32_t> tiles(n_tiles_);
        std::iota(tiles.begin(), tiles.end(), 0);
        add_node(design(factors), tiles);
    }

  private:
    [[nodiscard]] Profile skills_of(size_t item) const {
        return structure_.items()[item].skills & tile_skills_;
    }

    [[nodiscard]] size_t count_tiles(Profile skills) const {
        return std::min(n_tiles_, size_t{1} << std::popcount(skills));
    }

    // Packs factors, in order, into the fewest leaves of at most `most_rows` rows that fit the cache.
    [[nodiscard]] std::vector<Draft> pack(std::span<const size_t> factors, size_t most_rows) const {
        std::vector<Draft> leaves(1);
        size_t rows = 1;
        for (const size_t f : factors) {
            rows *= radix_[f];
            const size_t size = rows * count_tiles(leaves.back().skills | skills_of(f)) * plan_.tile;
            if (rows > most_rows || (rows > 16 && size > leaf_size_)) {
                leaves.emplace_back();
                rows = radix_[f];
            }
            leaves.back().factors.push_back(f);
            leaves.back().skills |= skills_of(f);
        }
        return leaves;
    }

    // The product of some nodes. One that is as wide as the product saves nothing, and is dissolved.
    [[nodiscard]] Draft join(std::vector<Draft> parts) const {
        Draft node;
        for (const Draft& part : parts) node.skills |= part.skills;
        const size_t tiles = count_tiles(node.skills);
        for (Draft& part : parts) {
            const size_t arity = part.children.size();
            if (arity == 0 || (arity + 1) * count_tiles(part.skills) < (arity - 1) * tiles) {
                node.children.push_back(std::move(part));
            } else {
                std::ranges::move(part.children, std::back_inserter(node.children));
            }
        }
        while (node.children.size() > kMaxInputs) {
            const auto rest = node.children.begin() + kMaxInputs;
            Draft group =
                bundle({std::make_move_iterator(node.children.begin()), std::make_move_iterator(rest)});
            node.children.erase(node.children.begin(), rest);
            node.children.push_back(std::move(group));
        }
        return bundle(std::move(node.children));
    }

    [[nodiscard]] Draft bundle(std::vector<Draft> children) const {
        Draft node;
        for (const Draft& child : children) {
            node.skills |= child.skills;
            node.cost += child.cost;
        }
        node.cost += (children.size() + 1) * (count_tiles(node.skills) + 1);
        node.children = std::move(children);
        return node;
    }

    // The cheaper of one product of tables, and a split on the skill that the fewest factors need.
    [[nodiscard]] Draft design(std::vector<size_t> factors) const {
        std::ranges::sort(factors, {}, [&](size_t f) { return std::pair(skills_of(f), f); });
        size_t rows = leaf_rows_;
        const size_t n_leaves = pack(factors, rows).size();
        while (rows > 4 && pack(factors, rows / 2).size() == n_leaves) rows /= 2;
        Draft flat = join(pack(factors, rows));

        Profile rarest = 0;
        size_t fewest = factors.size();
        for (Profile skill = 1; skill <= flat.skills; skill *= 2) {
            const auto users = static_cast<size_t>(
                std::ranges::count_if(factors, [&](size_t f) { return (skills_of(f) & skill) != 0; }));
            if (users > 0 && users < fewest) std::tie(rarest, fewest) = std::pair(skill, users);
        }
        if (rarest == 0 || n_leaves == 1) return flat;
        std::array<std::vector<size_t>, 2> sides;
        for (const size_t f : factors) sides[(skills_of(f) & rarest) == 0 ? 0 : 1].push_back(f);
        Draft split = join({design(sides[0]), design(sides[1])});
        return split.cost < flat.cost ? split : flat;
    }

    // A factor's cell in each column of some tiles. Padding gets the cell one past the last.
    [[nodiscard]] Factor place(size_t f, std::span<const uint32_t> tiles) const {
        const auto& classes = structure_.classes();
        const Item& item = structure_.items()[f];
        Factor factor{f, radix_[f], structure_.offset(item.block), structure_.n_cells(item), {}};
        factor.cells.reserve(tiles.size() * plan_.tile);
        for (const size_t tile : tiles) {
            for (size_t c = tile * plan_.tile; c < (tile + 1) * plan_.tile; ++c) {
                factor.cells.push_back(c < classes.size() ? item.cell(classes[c])
                                                          : static_cast<uint32_t>(factor.n_cells));
            }
        }
        return factor;
    }

    // Numbers the tiles that a node's factors tell apart.
    void tell_apart(const Draft& draft, std::span<const uint32_t> tiles, std::span<uint32_t> parts) const {
        const auto& classes = structure_.classes();
        std::vector<uint32_t> keys(tiles.size());
        // Tiles that agree, column by column, on the node's skills give every one of its factors the same
        // cells.
        for (size_t column = 0; column < plan_.tile; ++column) {
            for (size_t t = 0; t < tiles.size(); ++t) {
                const size_t c = tiles[t] * plan_.tile + column;
                keys[t] = c < classes.size() ? classes[c] & (draft.skills | ~tile_skills_) : UINT32_MAX;
            }
            if (refine(parts, keys) == tiles.size()) return;
        }
    }

    // `tiles` has one of the root's tiles for each of the node's own.
    size_t add_node(const Draft& draft, std::span<const uint32_t> tiles) {
        Node node;
        node.width = tiles.size() * plan_.tile;
        for (const size_t f : draft.factors) {
            node.factors.push_back(place(f, tiles));
            node.n_rows *= radix_[f];
        }
        for (const Draft& child : draft.children) {
            Edge edge{0, std::vector<uint32_t>(tiles.size())};
            tell_apart(child, tiles, edge.columns);
            std::vector<uint32_t> child_tiles;
            for (size_t t = 0; t < tiles.size(); ++t) {
                if (edge.columns[t] == child_tiles.size()) child_tiles.push_back(tiles[t]);
                edge.columns[t] *= static_cast<uint32_t>(plan_.tile);
            }
            edge.node = add_node(child, child_tiles);
            node.children.push_back(std::move(edge));
        }
        if (node.children.empty()) {
            node.leaf = plan_.n_leaves++;
            node.start = std::exchange(plan_.table_size, plan_.table_size + node.n_rows * node.width);
        } else {
            node.start = std::exchange(plan_.scratch_size, plan_.scratch_size + node.width);
            plan_.cost += (node.children.size() + 1) * node.width;
        }
        plan_.nodes.push_back(std::move(node));
        return plan_.nodes.size() - 1;
    }

    const Structure& structure_;
    std::span<const uint8_t> radix_;
    Plan& plan_;
    size_t n_tiles_;
    size_t leaf_rows_;
    size_t leaf_size_;
    Profile tile_skills_;
};

}  // namespace

Plan::Plan(const Structure& structure, std::span<const uint8_t> radix, size_t n_rows)
    : n_classes(structure.classes().size()),
      class_offset(structure.class_offset()),
      n_items(radix.size() - static_cast<size_t>(std::ranges::count(radix, 0))),
      tile(std::clamp(std::bit_ceil(n_classes), kLanes, kMaxTile)) {
    Planner(structure, radix, n_rows, *this).plan();
}

std::vector<uint8_t> Plan::encode(Responses responses) const {
    std::vector<uint8_t> codes(n_leaves * responses.n_rows);
    encode(responses, codes.data(), responses.n_rows);
    return codes;
}

void Plan::encode(Responses responses, uint8_t* codes, size_t step) const {
    const size_t n = responses.n_rows;
    for (const Node& node : nodes) {
        uint8_t place = 1;
        for (const Factor& factor : node.factors) {
            uint8_t* code = codes + node.leaf * step;
            const uint8_t* plane = responses.plane_of(factor.item);
            // Masks and comparisons vectorise on bytes, where variable shifts do not.
            const auto right_bit = static_cast<uint8_t>(1 << (2 * (factor.item % kItemsPerPlane)));
            const auto gap_bit = static_cast<uint8_t>(2 * right_bit);
            const auto gap = static_cast<uint8_t>(place * (factor.radix - 1));
            for (size_t i = 0; i < n; ++i) {
                const uint8_t given = (plane[i] & right_bit) != 0 ? place : 0;
                code[i] = static_cast<uint8_t>(code[i] + ((plane[i] & gap_bit) != 0 ? gap : given));
            }
            place = static_cast<uint8_t>(place * factor.radix);
        }
    }
}

}  // namespace cogdiag
